# Builds the fuzzer with clang, beside the other builds. test/fuzz/run.sh runs this from the repository's root.
# COVERAGE=1 builds one that counts lines instead of checking them.

override CC := clang
override CFLAGS := -O1 -g
ifeq ($(COVERAGE),1)
override BUILD := build/fuzz-coverage
override CFLAGS := -O0
override SANITIZERS := -fprofile-instr-generate -fcoverage-mapping
else
override BUILD := build/fuzz
override SANITIZERS := -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all -fno-omit-frame-pointer
endif
override BIN := $(BUILD)

$(BUILD)/fuzzer:
include src/build.mk

FUZZ_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard test/fuzz/*.c)) $(BUILD)/exact_arena.o
$(BUILD)/fuzzer: $(FUZZ_OBJECTS) $(LIBRARY)
	$(LINK) -fsanitize=fuzzer -Wl,--wrap=draft_check_declared,--wrap=draft_from_adjacency,--wrap=scaling_apply

# ASan cannot see an overrun within an arena's block, so here each allocation gets a block of its own.
$(BUILD)/exact_arena.c: src/base/arena.c
	mkdir -p $(@D)
	sed 's/BLOCK_BYTES = [0-9 *]*/BLOCK_BYTES = 0/' $< >$@
	! cmp -s $< $@
$(BUILD)/exact_arena.o: $(BUILD)/exact_arena.c $(BUILD)/flags
	$(COMPILE)
