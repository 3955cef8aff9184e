# Every target does its own set-up. The checkout may have any name.

PYTHON ?= python3
MATRIX ?= 2.16 2.18 2.21 2.22
# No Python suits all of those: ansible-core 2.16 runs on 3.12 at most, and 2.22 on 3.13 at least.
python_for = $(if $(filter 2.16 2.17 2.18 2.19 2.20 2.21,$(1)),3.12,3.13)
MATRIX_PYTHON ?= $(shell v=$(call python_for,$*); \
	for python in python$$v "$${PYENV_ROOT:-$$HOME/.pyenv}"/versions/$$v*/bin/python; do \
	"$$python" -c '' 2>/dev/null && echo "$$python" && break; done)
JOBS ?= 2

# Without cached bytecode, each start of Ansible takes several times as long.
unexport PYTHONDONTWRITEBYTECODE
# What newer releases of cryptography say about ansible-core's own imports.
export PYTHONWARNINGS ?= ignore:DSA is deprecated

LINK := .collections/ansible_collections/nodename/kube
REQUIREMENTS := $(wildcard requirements/*.txt) meta/ee-requirements.txt
DEV := .venv/.ready $(LINK)
DEV_TARGETS := lint test-unit test-fast test-sanity test-sanity-all test-molecule test-cluster test-chaos test-failures \
	test-lifecycle test-upkeep test-platforms test-versions test-boot test-kubespray kubernetes bench bench-kubespray generate changelog

# $(call install,PYTHON,PIP ARGUMENTS) fills the virtual environment that the target lies in.
define install
	@echo "Setting up $(@D)"
	@test -x $(@D)/bin/pip || "$(1)" -m venv $(@D)
	@$(@D)/bin/python -m pip install -qq --disable-pip-version-check --no-compile $(2)
	@touch $@
endef

# To set these up, ansible-test fetches an installer for pip from Ansible's own site, which CI cannot reach.
# So scripts/validate_plugins.py calls the checker of validate-modules itself.
SANITY_WITH_DOWNLOADS := ansible-doc changelog import pep8 runtime-metadata validate-modules yamllint

# $(call sanity,ARGUMENTS) checks the built collection, as ansible-test follows no link. There is no PowerShell to check,
# and ruff takes the place of pylint, whose rules there forbid the name `_`.
define sanity
	set -e; folder=$$(mktemp -d); trap 'rm -rf "$$folder"' EXIT; copy=$$folder/ansible_collections/nodename/kube; \
	ansible-galaxy collection build --output-path "$$folder"; \
	mkdir -p "$$copy"; tar -xzf "$$folder"/*.tar.gz -C "$$copy"; \
	cd "$$copy"; version=$$(python -V | grep -o "3\.[0-9]*" | head -1); \
	ansible-test sanity --python $$version --skip-test pslint --skip-test pylint $(1); \
	python "$(CURDIR)/scripts/validate_plugins.py"
endef

.PHONY: help demo test matrix dist $(DEV_TARGETS)
.NOTPARALLEL:
.PRECIOUS: .venv-%/.ready

$(DEV_TARGETS): export PATH := $(CURDIR)/.venv/bin:$(PATH)
$(DEV_TARGETS): export ANSIBLE_COLLECTIONS_PATH := $(CURDIR)/.collections

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1:/p' Makefile | awk -F: '{ printf "%-14s %s\n", $$1, $$2 }'

demo: .venv-demo/.ready $(LINK) ## Run the playbooks on sample hosts that are folders
	@.venv-demo/bin/python -m demo

test: lint test-sanity test-fast test-molecule test-cluster ## What CI runs

lint: $(DEV) ## ruff, mypy, import-linter and ansible-lint
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/mypy
	.venv/bin/lint-imports
	.venv/bin/ansible-lint

test-unit: $(DEV) ## Unit tests alone, for the quickest answer
	.venv/bin/pytest -q -n $(JOBS) --dist worksteal tests/unit

test-fast: $(DEV) ## Unit, simulation and integration tests
	.venv/bin/pytest -n $(JOBS) --dist worksteal --durations 10 -m "not slow" \
		tests/unit tests/simulation tests/integration

test-sanity: $(DEV) ## The checks of `ansible-test sanity` that download nothing, and validate-modules
	$(call sanity,$(SANITY_WITH_DOWNLOADS:%=--skip-test %))

test-sanity-all: $(DEV) ## Also those that need the internet
	$(call sanity)

test-molecule: $(DEV) ## The Molecule scenario
	cd tests && ../.venv/bin/molecule test

test-cluster: $(DEV) ## Real kubeadm clusters, where this machine can run them
	.venv/bin/pytest -n 2 --dist loadgroup --durations 10 tests/cluster

test-chaos: $(DEV) ## The simulation, with many more seeds. Too long for `make test`
	NODENAME_CHAOS=1 .venv/bin/pytest -n $(JOBS) tests/simulation

test-failures: $(DEV) ## Each step of a workflow fails or is killed in turn, and other rare cases. Too long for `make test`
	.venv/bin/pytest -n $(JOBS) -m slow tests/integration

test-lifecycle: $(DEV) ## A real cluster that loses and replaces nodes. Too long for `make test`
	.venv/bin/pytest --durations 10 tests/lifecycle

test-upkeep: $(DEV) ## A real cluster whose certificates expire and whose settings change. Too long for `make test`
	.venv/bin/pytest --durations 10 tests/upkeep

test-boot: $(DEV) ## Instances that join a real cluster at boot, with cloud-init. Too long for `make test`
	.venv/bin/pytest --durations 10 tests/boot

test-platforms: $(DEV) ## A real cluster with dnf, a reboot, CoreDNS and no inventory. Too long for `make test`
	.venv/bin/pytest --durations 10 tests/platforms

test-versions: $(DEV) ## A real cluster that is upgraded across three minor versions. Too long for `make test`
	.venv/bin/pytest tests/versions

test-kubespray: $(DEV) .venv-kubespray/.ready ## The whole playbooks of the checkout in KUBESPRAY_DIR. Too long for `make test`
	.venv/bin/pytest --durations 10 tests/kubespray

generate: $(DEV) ## Write the settings into docs/settings.md and the argument specs
	PYTHONPATH=.collections .venv/bin/python -m scripts.generate

changelog: $(DEV) ## Move the fragments into the changelog of galaxy.yml's version, and write CHANGELOG.md
	.venv/bin/antsibull-changelog release --update-existing --reload-plugins

kubernetes: $(DEV) ## Fetch the Kubernetes programs ahead of the tests
	.venv/bin/python -m tests.support.kubernetes

matrix: $(MATRIX:%=matrix-%) ## The integration tests on other releases of ansible-core

matrix-%: .venv-%/.ready $(LINK)
	.venv-$*/bin/python -m pytest -n $(JOBS) --dist worksteal -m "not peers and not slow" tests/integration \
		$(foreach name,packaging python38,--ignore tests/integration/test_$(name).py)

bench: $(DEV) ## Benchmarks beside amazon.aws and kubernetes.core
	.venv/bin/python -m tests.benchmarks

bench-kubespray: $(DEV) .venv-kubespray/.ready ## install and upgrade beside the checkout in KUBESPRAY_DIR, and bare kubeadm
	.venv/bin/python -m tests.benchmarks against_kubespray

dist: .venv-demo/.ready ## Build the tarball into dist/
	.venv-demo/bin/ansible-galaxy collection build --force --output-path dist

$(LINK):
	@mkdir -p $(@D)
	@ln -sfn ../../.. $@

.venv/.ready: $(REQUIREMENTS)
	$(call install,$(PYTHON),-r requirements/dev.txt)

.venv-demo/.ready: $(REQUIREMENTS)
	$(call install,$(PYTHON),-r requirements/run.txt)

.venv-kubespray/.ready: $(if $(KUBESPRAY_DIR),$(KUBESPRAY_DIR)/requirements.txt)
	$(if $(KUBESPRAY_DIR),,$(error Set KUBESPRAY_DIR to a checkout of kubespray 2.31))
	$(call install,$(PYTHON),-r "$(KUBESPRAY_DIR)/requirements.txt")

.venv-%/.ready: $(REQUIREMENTS)
	$(if $(MATRIX_PYTHON),,$(error Python $(call python_for,$*) is neither on PATH nor in pyenv. Set MATRIX_PYTHON))
	$(call install,$(MATRIX_PYTHON),-r requirements/test.txt "ansible-core==$*.*")
