# The example servers and the demo. The top Makefile includes this file.

# The grader is assembled as a whole project: its files, with the built server among them.
GRADER := $(BUILD)/examples/grader
GRADER_FILES := $(addprefix $(GRADER)/,evaluation.json policy.json rules/policy.txt)
NOTEBOOK := $(BUILD)/examples/notebook/notebook
EXAMPLES := $(GRADER)/server/grader $(GRADER_FILES) $(NOTEBOOK)

.PHONY: demo demo-run

SERVE := $(call objects,contrib/examples/common) $(COMMON)
$(GRADER)/server/grader: $(call objects,contrib/examples/grader) $(SERVE)
$(NOTEBOOK): $(call objects,contrib/examples/notebook) $(SERVE)
$(GRADER)/server/grader $(NOTEBOOK):
	$(call say,LINK,$@)
	@mkdir -p $(@D)
	$(Q)$(call link,libsodium)

# The copy evaluates the grader in C, so that the demo needs no Node.
$(GRADER_FILES): $(BUILD)/%: contrib/%
	@mkdir -p $(@D)
	$(Q)sed 's|server/grader\.js|server/grader|' $< >$@

demo:
	$(call install_for,build)
	+@$(then_make) demo-run

demo-run: $(PROGRAMS) $(EXAMPLES)
	@contrib/examples/demo.sh $(BUILD)/bellglass $(BUILD)/examples

-include $(patsubst %.o,%.d,$(call objects,contrib/examples/grader contrib/examples))
