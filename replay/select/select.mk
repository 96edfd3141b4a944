# The files that replay/select embeds. The top Makefile includes this file.

$(BUILD)/obj/replay/select/page.o: $(addprefix replay/select/,page.html page.css comment.md)
