# `make interop`: servers, clients and tools from PyPI, npm and the Go module proxy.
# Everything is downloaded here, into $(PEERS). The tests themselves have no network.

INTEROP := $(BUILD)/interop
PEERS := $(INTEROP)/peers
TOOLS := $(INTEROP)/tools
GO_SERVER := tests/interop/go-server
# The system's, because the tests also run as another user, who cannot read a Python in a home.
PYTHON ?= /usr/bin/python3
GO ?= go

go_wanted = $(shell sed -n 's/^go //p' $(GO_SERVER)/go.mod)
go_found = $(shell GOTOOLCHAIN=local $(GO) env GOVERSION 2>/dev/null | sed 's/^go//')
has_go = $(and $(go_found),$(shell printf '%s\n' $(go_wanted) $(go_found) | sort -CV && echo yes))
in_go_server = cd $(GO_SERVER) && GOTOOLCHAIN=local CGO_ENABLED=0

.PHONY: interop interop-all interop-go lint-interop

interop:
	$(call install_for,build test interop)
	+@$(then_make) interop-all

# ONLY='git uvx' picks files of tests/interop.
interop-all: $(PROGRAMS) $(EXAMPLES) $(NPM)/installed $(INTEROP)/python-installed \
		$(INTEROP)/scikit-installed $(INTEROP)/npm-installed lint-interop
	SUITE=interop tests/e2e/run $(BUILD) $(ONLY)

$(TOOLS)/installed: tests/interop/tools.txt
	@echo 'Installing uv and ruff into $(TOOLS)'
	$(Q)$(PYTHON) -m venv --clear $(TOOLS) && $(TOOLS)/bin/pip install --quiet --no-deps -r $<
	@touch $@

# The wheels are kept, for the index that the uvx tests serve.
$(INTEROP)/python-installed: tests/interop/requirements.txt $(TOOLS)/installed
	@echo 'Installing the pinned Python packages into $(PEERS)'
	@rm -rf $(addprefix $(PEERS)/,wheels venv uv) && mkdir -p $(PEERS)/uv
	$(Q)cp $(TOOLS)/bin/uv $(TOOLS)/bin/uvx $(PEERS)/uv
	$(Q)$(TOOLS)/bin/pip download --quiet --no-deps --only-binary :all: -d $(PEERS)/wheels -r $<
	$(Q)$(TOOLS)/bin/uv venv --quiet --no-cache --relocatable --python $(PYTHON) $(PEERS)/venv
	$(Q)$(TOOLS)/bin/uv pip install --quiet --no-cache --offline --no-deps --compile-bytecode \
		--python $(PEERS)/venv $(PEERS)/wheels/*.whl
	@touch $@

# Apart from the servers' packages, and not compiled: one test imports a small part of it.
$(INTEROP)/scikit-installed: tests/interop/scikit.txt $(TOOLS)/installed
	@echo 'Installing the pinned scikit-learn into $(PEERS)'
	@rm -rf $(PEERS)/scikit
	$(Q)$(TOOLS)/bin/pip install --quiet --no-deps --no-compile --only-binary :all: \
		--target $(PEERS)/scikit -r $<
	@touch $@

$(INTEROP)/npm-installed: tests/interop/package.json tests/interop/package-lock.json
	@echo 'Installing the pinned npm packages into $(PEERS)'
	@mkdir -p $(PEERS)/npm && cp $^ $(PEERS)/npm
	$(Q)cd $(PEERS)/npm && npm ci --omit=optional --ignore-scripts --no-audit --no-fund --loglevel=error
	@touch $@

interop-go:
	@mkdir -p $(PEERS)
	$(if $(has_go),$(Q)$(in_go_server) $(GO) build -buildvcs=false \
		-o '$(abspath $(PEERS))/go-server', \
		@echo 'Skipped: the Go peers, which need Go $(go_wanted) or later, from go.dev/dl.')
	$(if $(has_go),$(Q)$(in_go_server) $(GO) build -buildvcs=false \
		-o '$(abspath $(PEERS))/go-client' ./client)

lint-interop: $(TOOLS)/installed interop-go
	$(call say,LINT,Python and Go)
	$(Q)$(TOOLS)/bin/ruff check --quiet --no-cache --line-length 100 tests/interop
	$(Q)$(TOOLS)/bin/ruff format --quiet --no-cache --line-length 100 --diff tests/interop
	$(if $(has_go),$(Q)$(in_go_server) $(GO) vet ./... && ! "$$($(GO) env GOROOT)/bin/gofmt" -d . | grep .)
