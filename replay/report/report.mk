# The files that replay/report embeds. The top Makefile includes this file.

$(BUILD)/obj/replay/report/html.o: $(addprefix replay/report/page.,html css js)
$(BUILD)/obj/replay/report/junit.o: replay/report/junit.xml
$(BUILD)/obj/replay/report/markdown.o: replay/report/comment.md
