# The entry point; `make help` lists the targets. Works from any directory with make -f.

GAE_ROOT := $(or $(patsubst %Makefile,%,$(MAKEFILE_LIST)),./)
export GAE_ROOT
ifeq ($(origin PATH),undefined)
export PATH := /usr/local/bin:/usr/bin:/bin
endif
space := $(subst ,, )
included = $(subst $(space),\ ,$(GAE_ROOT))$1

# Goals run in the order given, also under -j; the compiler still runs in parallel, in the sub-make below.
.NOTPARALLEL:
.SUFFIXES:
.DEFAULT_GOAL := all

include $(call included,pipelines/variables.mk)
include $(call included,pipelines/stages.mk)

# A sub-make, so that pkg-config is asked after `setup` has run. The lock lets simultaneous jobs share one build.
build = MAKEFLAGS= flock "$${GAE_ROOT}src" make --no-print-directory -C "$$GAE_ROOT" -f src/build.mk -j"$$(nproc)"

.PHONY: all cuda gpu-check setup test test-kills test-faults test-interop test-isa lint bench clean help

all:
ifeq ($(GAE_ARG_QUIET),1)
	@messages=$$($(build) programs 2>&1) || { printf '%s\n' "$$messages" >&2; exit 1; }
else
	@$(build) programs
endif

cuda gpu-check:
	@$(build) programs $@

setup:
	@"$${GAE_ROOT}pipelines/setup.sh"

test:
	@$(build) programs unit-tests
	@"$${GAE_ROOT}test/run.sh"

test-kills: all
	@GAE_TEST_KILLS=200 bats "$${GAE_ROOT}test/kills.bats"

test-faults:
	@$(build) programs unit-tests
	@GAE_TEST_FAULT_STRIDE=1 bats "$${GAE_ROOT}test/faults.bats"

test-interop: all
	@"$${GAE_ROOT}test/interop/run.sh"

test-isa:
	@"$${GAE_ROOT}test/instruction_sets.sh"

lint:
	@"$${GAE_ROOT}pipelines/setup.sh" lint
	@$(build) lint-c
	@"$${GAE_ROOT}test/lint.sh"

bench: all
	@"$${GAE_ROOT}test/bench/run.sh"

clean:
	@rm -rf "$${GAE_ROOT}build" "$${GAE_ROOT}bin"/gae-* "$${GAE_ROOT}bin/libgae-cuda.so"

help:
	@cat "$${GAE_ROOT}pipelines/help.txt"
