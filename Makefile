# .venv has the oldest supported ansible-core, and .venv-newest the newest. VENV= picks the one for `make scenario`.
VENV ?= .venv
MODEL ?= smollm2-135m
export PATH := $(CURDIR)/$(VENV)/bin:$(PATH)

.PHONY: demo demo-down test test-system test-long lint ansible-lint sanity pytest unit system-pytest simulate
.PHONY: official scenario roles package generated bench clean
.NOTPARALLEL:

lint ansible-lint pytest unit system-pytest scenario roles: export LAB_RARE_GC = 1

demo:
	@scripts/check-machine 16
	@$(MAKE) --no-print-directory lab-tools
	@.venv/bin/python -m lab up 1
	@echo "==> The engine is $(or $(ENGINE),the lab's pinned community CPU build of vLLM 0.32.0. ENGINE= picks another)."
	.venv/bin/ansible-playbook -i inventory/lab playbooks/pivot.yml -e model=$(MODEL) $(if $(ENGINE),-e 'engine=$(ENGINE)')
	@echo "$(MODEL) is serving until you run 'make demo-down'. Ask it:"
	@echo
	@echo "curl -s --noproxy '*' http://127.77.0.1:8077/v1/chat/completions -H 'Content-Type: application/json'" \
		"-d '{\"model\": \"default\", \"temperature\": 0, \"max_tokens\": 50," \
		"\"messages\": [{\"role\": \"user\", \"content\": \"What is the capital of France?\"}]}'"

demo-down:
	@python3 -B -m lab down

test: lint pytest

# Two lanes of about equal length, each of which keeps one core busy.
test-system:
	@scripts/check-machine 30
	@$(MAKE) --no-print-directory lab-tools .venv-newest/.ready .venv-prometheus/promtool
	@scripts/need bubblewrap
	@scripts/together 'scripts/journeys .venv-newest rollout groups services' \
		'$(MAKE) --no-print-directory ansible-lint sanity system-pytest scenario NAME=contract && scripts/journeys .venv default takeover awx image'

# Every scenario that `roles` leaves out, and that needs no GPU.
SCENARIOS = $(patsubst extensions/molecule/%/molecule.yml,%,$(wildcard extensions/molecule/*/molecule.yml))
LONG = $(filter-out contract vllm_% gpu%,$(SCENARIOS))

test-long:
	@scripts/check-machine 30
	@$(MAKE) --no-print-directory unit simulate official package roles
	@set -e; for name in $(LONG); do $(MAKE) --no-print-directory scenario NAME=$$name; done

lint: .venv/.ready
	ruff check
	ruff format --check
	mypy
	PYTHONPATH=. lint-imports --no-cache --no-logo

ansible-lint: .venv/.ready
	ANSIBLE_COLLECTIONS_PATH=$(CURDIR)/playbooks/collections ansible-lint

sanity: .venv/.ready
	scripts/sanity

pytest: .venv/.ready
	.venv/bin/pytest -q -n 2 -m "not system and not long"

system-pytest: .venv/.ready .venv-prometheus/promtool
	@scripts/need bubblewrap git
	.venv/bin/pytest -q -m "system and not long"

unit: .venv/.ready .venv-newest/.ready .venv-prometheus/promtool
	@scripts/need bubblewrap git
	.venv/bin/pytest -q -n 2
	.venv-newest/bin/pytest -q -n 2 tests/playbooks

simulate: .venv/.ready
	PYTHONPATH=tests:playbooks/collections .venv/bin/python -m simulation --minutes $(or $(MINUTES),20) --seed $(or $(SEED),1)

official: .venv/.ready .venv-vllm/.ready
	.venv/bin/pytest -q tests/official

scenario: lab-tools $(VENV)/.ready $(if $(filter vllm_monitoring,$(NAME)),.venv-prometheus/promtool)
	molecule test --scenario-name $(or $(NAME),default)

roles: lab-tools $(VENV)/.ready .venv-prometheus/promtool
	scripts/roles

package: .venv-release/.ready
	scripts/package

generated: .venv-release/.ready
	.venv-release/bin/python scripts/failures_page.py >docs/failures.md
	.venv-release/bin/python scripts/variables_page.py >docs/variables.md
	PATH=$(CURDIR)/.venv-release/bin:$$PATH antsibull-changelog generate

bench: lab-tools .venv-vllm/.ready
	@scripts/check-machine 30
	.venv/bin/python -m lab.benchmarks $(NAME)

clean:
	python3 -B -m lab clean
	rm -rf .venv .venv-* .lab .ansible build

.PHONY: lab-tools
lab-tools:
	@python3 -c 'import ensurepip' 2>/dev/null || scripts/need python3-venv
	@$(MAKE) --no-print-directory --silent .venv/.ready
	@scripts/need curl debootstrap git openssh-client systemd-container

REQUIREMENTS = requirements-dev.txt roles/vllm_host/files/requirements.txt

.venv/.ready: $(REQUIREMENTS)
	@scripts/setup .venv 3.11 'ansible-core>=2.19,<2.20'

.venv-newest/.ready: $(REQUIREMENTS)
	@scripts/setup .venv-newest 3.13 ansible-core

.venv-release/.ready: requirements-release.txt
	@scripts/setup .venv-release 3.11 'ansible-core>=2.19,<2.20' requirements-release.txt

.venv-prometheus/promtool:
	scripts/get-prometheus .venv-prometheus

# An official CUDA wheel, only ever asked questions. Its 9 GB are kept out of uv's cache.
.venv-vllm/.ready: | .venv/.ready
	uv venv --quiet --clear --python .venv/bin/python .venv-vllm
	UV_SYSTEM_CERTS=1 uv pip install --quiet --no-cache --python .venv-vllm vllm==0.36.0
	@touch $@
