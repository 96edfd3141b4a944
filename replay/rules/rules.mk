# The files that replay/rules embeds. The top Makefile includes this file.

$(BUILD)/obj/replay/rules/names.o: replay/rules/names.txt
$(BUILD)/obj/replay/rules/phrases.o: replay/rules/phrases.txt
