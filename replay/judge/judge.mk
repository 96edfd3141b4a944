# The judge's instructions and the shapes of its replies are built into the program.

$(BUILD)/obj/replay/judge/question.o: $(wildcard replay/judge/*.txt replay/judge/*.json)
