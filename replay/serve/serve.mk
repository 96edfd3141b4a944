# The files that replay/serve embeds. The top Makefile includes this file.

$(BUILD)/obj/replay/serve/serve.o: replay/serve/tools.json replay/serve/guide.md
