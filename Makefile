# The entry point; `make help` lists the targets. Works from any directory with make -f.

space := $(subst ,, )
define newline


endef
# This file's folder, with its last slash. Make's functions on words would spoil the spaces, so newlines mark the ends.
GAE_ROOT := $(subst $(newline),,$(subst $(newline) ,,$(subst Makefile$(newline),,$(newline)$(MAKEFILE_LIST)$(newline))))
GAE_ROOT := $(or $(GAE_ROOT),./)
export GAE_ROOT
unexport POSIXLY_CORRECT
ifeq ($(origin PATH),undefined)
export PATH := /usr/local/bin:/usr/bin:/bin
endif
included = $(subst $(space),\ ,$(subst \$(space),\\$(space),$(GAE_ROOT)))$1

# Goals run in the order given, also under -j; the compiler still runs in parallel, in the sub-make below.
.NOTPARALLEL:
.SUFFIXES:
.DEFAULT_GOAL := all

include $(call included,pipelines/variables.mk)
include $(call included,pipelines/stages.mk)

CHECKOUT_TARGETS := base cuda gpu-check setup test test-kills test-faults test-broken test-interop test-isa test-install \
                    test-python test-pyg test-sites fuzz lint bench install dist clean
TARGETS := $(PIPELINE_TARGETS) $(CHECKOUT_TARGETS) all uninstall help
.PHONY: $(TARGETS)

# Make would take a file's name for a target that is up to date, and say so only after the goals before it.
STRAY := $(firstword $(filter-out $(TARGETS),$(MAKECMDGOALS)))
ifneq ($(STRAY),)
$(error unknown target '$(STRAY)'. hint: a file goes in a variable, as in DATA=edges.csv; 'help' lists the targets)
endif

help:
	@"$${GAE_ROOT}pipelines/help.sh"

uninstall:
	@"$${GAE_ROOT}pipelines/package/uninstall.sh"

# `make install` writes this file beside its copy of the Makefile.
INSTALLED_VERSION :=
-include $(call included,installed.mk)
ifneq ($(INSTALLED_VERSION),)

.DEFAULT_GOAL := help
all:
	@:
ifeq ($(GAE_ARG_PARQUET),1)
CHECKOUT_TARGETS := $(filter-out setup,$(CHECKOUT_TARGETS))
setup:
	@"$${GAE_ROOT}pipelines/parquet_env.sh"
endif
$(CHECKOUT_TARGETS):
	$(error '$@' needs the sources, and this is an installed copy. hint: run 'make $@' in a checkout or an unpacked tarball)

else # a checkout

# The tools of `make setup CONDA=1`, which may be among this run's goals. PATH cannot hold a colon.
ENV_TOOLS := $(if $(filter /%,$(firstword $(GAE_ROOT))),,$(CURDIR)/)$(GAE_ROOT).env/tools
export PATH := $(if $(findstring :,$(ENV_TOOLS)),,$(ENV_TOOLS):)$(value PATH)

# A sub-make, so that pkg-config is asked after `setup` has run.
build = "$${GAE_ROOT}pipelines/build.sh"

all:
ifeq ($(GAE_ARG_QUIET),1)
	@messages=$$($(build) programs 2>&1) || { printf '%s\n' "$$messages" >&2; exit 1; }
else
	@$(build) programs
endif

base: all
	@"$${GAE_ROOT}bin/gae-base" --config "$${GAE_ROOT}configs/default.json" --output "$${GAE_ROOT}data/base"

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
	@GAE_TEST_FAULT_STRIDE=1 bats "$${GAE_ROOT}test/faults.bats" "$${GAE_ROOT}test/folder_faults.bats"

test-broken:
	@$(build) programs unit-tests
	@"$${GAE_ROOT}test/broken_programs.sh"

test-interop: all
	@"$${GAE_ROOT}test/interop/run.sh"

test-python: all
	@"$${GAE_ROOT}test/python/run.sh"

test-pyg: all
	@"$${GAE_ROOT}test/python/run.sh" pyg

test-isa:
	@"$${GAE_ROOT}test/instruction_sets.sh"

test-install:
	@"$${GAE_ROOT}test/fresh_root.sh"

test-sites:
	@$(build) programs unit-tests
	@"$${GAE_ROOT}pipelines/setup.sh" slurm
	@"$${GAE_ROOT}pipelines/setup.sh" accounting
	@bats "$${GAE_ROOT}test/slurm/two_clusters.bats"
	@"$${GAE_ROOT}test/old_bats.sh"

fuzz:
	@"$${GAE_ROOT}test/fuzz/run.sh"

lint:
	@"$${GAE_ROOT}pipelines/setup.sh" lint
	@$(build) programs lint-c
	@"$${GAE_ROOT}test/lint.sh"

bench: all
	@"$${GAE_ROOT}test/bench/run.sh"

install dist:
	@"$${GAE_ROOT}pipelines/package/unless_built.sh" env $(build) programs
	@"$${GAE_ROOT}pipelines/package/$@.sh"

clean:
	@rm -rf "$${GAE_ROOT}build" "$${GAE_ROOT}bin"/gae-* "$${GAE_ROOT}bin"/libgae-*.so

endif
