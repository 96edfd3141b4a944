# `make interop-model`: the judge against a real llama.cpp server. It needs micromamba, downloads
# into $(MODEL_HOME), and is no part of CI. The test itself has no network.

MODEL_HOME := $(BUILD)/interop-model
MODEL ?= HuggingFaceTB/SmolLM2-135M-Instruct
MODEL_THREADS ?= 1
MODEL_FILE := $(MODEL_HOME)/$(notdir $(MODEL)).gguf
MICROMAMBA ?= micromamba

.PHONY: interop-model interop-model-all

interop-model:
	$(call install_for,build test interop)
	+@$(then_make) interop-model-all

interop-model-all: $(PROGRAMS) $(MODEL_HOME)/llama/bin/llama-server $(MODEL_FILE)
	nice tests/isolate node tests/interop-model/calibrate.mjs $(abspath $(BUILD)/bellglass \
		$(MODEL_HOME)/llama/bin/llama-server $(MODEL_FILE)) $(MODEL_THREADS)

$(MODEL_HOME)/llama/bin/llama-server:
	@command -v $(MICROMAMBA) >/dev/null || { echo 'Install micromamba, for llama.cpp.'; false; }
	@echo 'Installing llama.cpp from conda-forge into $(MODEL_HOME)'
	$(Q)$(MICROMAMBA) create --quiet --yes --prefix $(abspath $(MODEL_HOME))/llama \
		--override-channels --channel conda-forge 'llama.cpp=9222=cpu*'

$(MODEL_HOME)/venv/installed: tests/interop-model/requirements.txt
	$(Q)$(PYTHON) -m venv --clear $(@D) && $(@D)/bin/pip install --quiet -r $<
	@touch $@

$(MODEL_FILE): tests/interop-model/convert.py $(MODEL_HOME)/venv/installed
	@echo 'Downloading $(MODEL), and converting it'
	$(Q)HF_HUB_DISABLE_TELEMETRY=1 $(MODEL_HOME)/venv/bin/hf download --quiet --local-dir $(@:.gguf=) \
		$(MODEL) config.json tokenizer.json tokenizer_config.json model.safetensors
	$(Q)$(MODEL_HOME)/venv/bin/python $< $(@:.gguf=) $@
	@rm -rf $(@:.gguf=)
