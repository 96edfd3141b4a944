# The bpf tracer's program, which loader.c embeds. The top Makefile includes this file.

BPF_SOURCE := supervisor/tracer/bpf/program.c
BPF_OBJECT := $(BUILD)/obj/$(BPF_SOURCE:.c=.o)

# The kernel's headers want asm/types.h, which Debian keeps in a folder for each architecture.
BPF_LANGUAGE = -target bpf -std=gnu17 -ffreestanding -I. \
	-idirafter /usr/include/$(shell uname -m)-linux-gnu $(shell $(PKG_CONFIG) --cflags libbpf)

# The verifier needs the optimiser, and libbpf the types that -g leaves.
$(BPF_OBJECT): $(BPF_SOURCE) $(BUILD)/flags
	$(call say,BPF,$<)
	@mkdir -p $(@D)
	$(Q)$(CLANG) $(BPF_LANGUAGE) $(WARNINGS) $(filter -Werror,$(CFLAGS)) -O2 -g \
		-fdebug-compilation-dir=. -MMD -MP -c -o $@ $<

$(BUILD)/obj/supervisor/tracer/loader.o: $(BPF_OBJECT)

C_HEADERS += $(wildcard supervisor/tracer/bpf/*.[ch])

lint-tidy: $(BUILD)/lint/tidy/$(BPF_SOURCE:.c=.ok)

$(BUILD)/lint/tidy/$(BPF_SOURCE:.c=.ok): $(BPF_OBJECT) .clang-tidy
	$(call say,TIDY,$(BPF_SOURCE))
	@mkdir -p $(@D)
	$(Q)clang-tidy --quiet $(BPF_SOURCE) -- $(BPF_LANGUAGE) >$@.log 2>&1 || { cat $@.log; false; }
	@touch $@

-include $(BPF_OBJECT:.o=.d)
