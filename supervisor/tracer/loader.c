#include "supervisor/tracer/loader.h"

#ifndef BPF_PROGRAM

bool loader_attach(struct loaded *loaded, struct error *err)
{
    (void)loaded;
    error_store(err, ERROR_HOST, "cannot load the bpf tracer: this bellglass was built without it");
    return error_advise(err, "Build it again without BPF=no, or choose --tracer seccomp.");
}

#else

#include "common/sandbox/confine.h"

#include <bpf/libbpf.h>
#include <dlfcn.h>

#define KERNEL_TYPES "/sys/kernel/btf/vmlinux"

__asm__(".pushsection .rodata\n"
        ".balign 8\n"
        "loader_program: .incbin \"" BPF_PROGRAM "\"\n"
        "loader_program_end:\n"
        ".popsection");
__attribute__((visibility("hidden"))) extern const char loader_program[], loader_program_end[];

#define TEXT_OF(number) #number
#define LIBBPF_FILE(major) "libbpf.so." TEXT_OF(major)

#define LIBBPF_FUNCTIONS(X)                                                                        \
    X(libbpf_set_print)                                                                            \
    X(libbpf_get_error)                                                                            \
    X(bpf_object__open_mem)                                                                        \
    X(bpf_object__load)                                                                            \
    X(bpf_object__find_program_by_name)                                                            \
    X(bpf_object__find_map_fd_by_name)                                                             \
    X(bpf_program__attach)                                                                         \
    X(bpf_program__fd)

struct libbpf {
#define LIBBPF_MEMBER(name) __typeof__(name) *(name);
    LIBBPF_FUNCTIONS(LIBBPF_MEMBER)
};

/* With libelf and zlib, it would otherwise slow the start of every run under the other tracer. */
static bool open_libbpf(struct libbpf *libbpf, struct error *err)
{
    void *handle = dlopen(LIBBPF_FILE(LIBBPF_MAJOR_VERSION), RTLD_NOW | RTLD_LOCAL);
    bool whole = handle;
#define LIBBPF_FIND(name) whole = whole && (libbpf->name = dlsym(handle, #name));
    LIBBPF_FUNCTIONS(LIBBPF_FIND)
    if (whole)
        return true;
    error_store(err, ERROR_HOST, "cannot load the bpf tracer: %s", dlerror());
    return error_advise(err, "Install libbpf, or choose --tracer seccomp.");
}

static bool explain(struct error *err)
{
    error_store_errno(err, "cannot load the bpf tracer");
    if (!confine_holds(CAP_SYS_ADMIN) && !(confine_holds(CAP_BPF) && confine_holds(CAP_PERFMON)))
        return error_advise(err,
                            "It needs CAP_BPF and CAP_PERFMON. Run as root or with both as "
                            "ambient capabilities, or choose --tracer seccomp.");
    if (access(KERNEL_TYPES, R_OK) < 0)
        return error_advise(err,
                            "It needs " KERNEL_TYPES ", from a kernel with CONFIG_DEBUG_INFO_BTF. "
                            "Choose --tracer seccomp.");
    if (err->number == EPERM || err->number == ENOSYS)
        return error_advise(err,
                            "This kernel, or a container around bellglass, does not allow it. "
                            "Choose --tracer seccomp.");
    return error_advise(err,
                        "The kernel rejected its program. Unless it is in lockdown, please report "
                        "that. Choose --tracer seccomp.");
}

bool loader_attach(struct loaded *loaded, struct error *err)
{
    struct libbpf libbpf;
    if (!open_libbpf(&libbpf, err))
        return false;
    libbpf.libbpf_set_print(NULL);
    struct bpf_object *object = libbpf.bpf_object__open_mem(
        loader_program, (uintptr_t)loader_program_end - (uintptr_t)loader_program, NULL);
    if (libbpf.libbpf_get_error(object) != 0 || libbpf.bpf_object__load(object) != 0)
        return explain(err);

    struct bpf_program *entry = libbpf.bpf_object__find_program_by_name(object, "on_entry");
    struct bpf_program *exit = libbpf.bpf_object__find_program_by_name(object, "on_exit");
    if (libbpf.libbpf_get_error(libbpf.bpf_program__attach(entry)) != 0
        || libbpf.libbpf_get_error(libbpf.bpf_program__attach(exit)) != 0)
        return explain(err);
    *loaded = (struct loaded){ libbpf.bpf_object__find_map_fd_by_name(object, "orders"),
                               libbpf.bpf_object__find_map_fd_by_name(object, "reports"),
                               libbpf.bpf_program__fd(entry) };
    return true;
}

#endif
