/* Files that are built into a program. The makefile must make the object depend on the file. */
#pragma once

/*
 * Defines `const char name[]`: the file at `path` from the top folder, and then a NUL. The name is
 * global, because link-time optimisation may move its users into other objects.
 */
#define EMBED_TEXT(name, path)                                                                     \
    __asm__(".pushsection .rodata\n.globl " #name "\n.hidden " #name "\n" #name                    \
            ": .incbin \"" path "\"\n.byte 0\n.popsection");                                       \
    __attribute__((visibility("hidden"))) extern const char(name)[]
