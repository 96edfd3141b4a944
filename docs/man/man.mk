# The man pages and the completions. The top Makefile includes this file.

MAN_PAGES := $(addprefix $(BUILD)/man/bellglass,.1 -policy.5 -evaluation.5 -trace.5)
BASH_COMPLETION := contrib/completions/bellglass.bash
ZSH_COMPLETION := contrib/completions/_bellglass
FISH_COMPLETION := contrib/completions/bellglass.fish

all: $(MAN_PAGES)

# A page has its summary, and then the Markdown files that it is made of.
$(BUILD)/man/bellglass.1: SUMMARY := run an untrusted MCP server confined, record it, and score it
$(BUILD)/man/bellglass.1: $(BUILD)/man/help.md docs/commands.md
$(BUILD)/man/bellglass-policy.5: SUMMARY := what one MCP server may do
$(BUILD)/man/bellglass-policy.5: docs/policy.md docs/network.md
$(BUILD)/man/bellglass-evaluation.5: SUMMARY := what to ask of an MCP server, and what is correct
$(BUILD)/man/bellglass-evaluation.5: $(addprefix docs/,evaluating.md oracles.md scoring.md \
	coverage.md judges.md lift.md)
$(BUILD)/man/bellglass-trace.5: SUMMARY := the record of one run of an MCP server
$(BUILD)/man/bellglass-trace.5: docs/trace-format.md

$(MAN_PAGES): docs/man/roff.awk docs/man/man.mk common/base.h
	$(call say,MAN,$@)
	@mkdir -p $(@D)
	$(Q)LC_ALL=C awk -f docs/man/roff.awk -v page='$(@F)' -v summary='$(SUMMARY)' \
		-v pages='$(notdir $(MAN_PAGES))' \
		-v version="$$(sed -n 's/^#define BELLGLASS_VERSION "\(.*\)"/\1/p' common/base.h)" \
		$(filter %.md,$^) >$@

$(BUILD)/man/help.md: docs/man/help.sh docs/man/help.awk $(BUILD)/bellglass $(BUILD)/bellglass-replay
	@mkdir -p $(@D)
	$(Q)sh docs/man/help.sh $(BUILD)/bellglass >$@
