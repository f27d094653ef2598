# Builds and lints the C code. The top Makefile runs this from the repository's root.

CFLAGS ?= -O2 -g
ifeq ($(SANITIZE),1)
BUILD := build/sanitize
BIN := $(BUILD)/bin
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
else
BUILD := build/release
BIN := bin
endif

PACKAGES := libprotobuf-c hdf5 openblas jansson libisal snappy zlib libzip matio nettle liblbfgs libpcre2-8 \
            expat libutf8proc libpng libarchive
MISSING := $(shell pkg-config --exists $(PACKAGES) 2>/dev/null || \
                   for p in $(PACKAGES); do pkg-config --exists $$p 2>/dev/null || echo $$p; done)
ifneq ($(MISSING),)
$(error libraries are missing: $(MISSING). hint: run 'make setup')
endif

# Initialisers that leave their last fields zero are idiom here.
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wno-missing-field-initializers
INCLUDES := -Isrc -isystem $(BUILD)/generated $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(PACKAGES)))
LANGUAGE := -std=c11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -pthread -fno-math-errno
FLAGS := $(LANGUAGE) $(INCLUDES) $(WARNINGS) $(SANITIZERS) $(CPPFLAGS) $(CFLAGS)
COMPILE = $(CC) $(FLAGS) $(if $(filter 1,$(WERROR)),-Werror) -MMD -MP -c $< -o $@
# With one static library and --as-needed, each program loads only the shared libraries that it uses.
# free() is wrapped for base/spill.h.
LINK = $(CC) -pthread $(SANITIZERS) $(CFLAGS) $(LDFLAGS) -Wl,--as-needed,--wrap=free,--undefined=__wrap_free \
       $(filter %.o,$^) $(LIBRARY) $(LIBRARIES) -o $@
LIBRARIES := $(shell pkg-config --libs $(PACKAGES)) -lm

# src/kernels/simd is compiled once for each instruction set; nothing else gets their flags.
MACHINE := $(shell $(CC) -dumpmachine)
ISAS := portable $(if $(filter x86_64%,$(MACHINE)),avx2 avx512) $(if $(filter aarch64%,$(MACHINE)),neon)
ISA_FLAGS_avx2 := -mavx2 -mfma
ISA_FLAGS_avx512 := -mavx512f -mavx512dq -mavx512vl -mfma

SCHEMAS := $(wildcard proto/*.proto)
GENERATED := $(SCHEMAS:proto/%.proto=$(BUILD)/generated/%.pb-c.c)
SIMD_SOURCES := $(wildcard src/kernels/simd/*.c)
# Each folder src/cmd/NAME is the program gae-NAME.
PROGRAMS := $(patsubst src/cmd/%/main.c,gae-%,$(wildcard src/cmd/*/main.c))
PROGRAM_SOURCES := $(wildcard src/cmd/*/*.c)
program_objects = $(patsubst %.c,$(BUILD)/%.o,$(wildcard src/cmd/$1/*.c))
MPI_SOURCE := src/sys/mpi/plugin.c
LIBRARY_SOURCES := $(filter-out $(SIMD_SOURCES) $(MPI_SOURCE) $(PROGRAM_SOURCES),$(wildcard src/*/*.c src/*/*/*.c))
UNIT_SOURCES := $(wildcard test/unit/test_*.c)
LIBRARY_OBJECTS := $(LIBRARY_SOURCES:%.c=$(BUILD)/%.o) $(GENERATED:.c=.o) \
                   $(foreach isa,$(ISAS),$(SIMD_SOURCES:src/kernels/simd/%.c=$(BUILD)/$(isa)/%.o))
LIBRARY := $(BUILD)/libgae.a

ifneq ($(V),1)
.SILENT:
endif
MAKEFLAGS += --no-builtin-rules
.SUFFIXES:
.SECONDARY:
.SECONDEXPANSION:
.DELETE_ON_ERROR:
.PHONY: programs unit-tests lint-c always

programs: $(PROGRAMS:%=$(BIN)/%)
	@:
unit-tests: $(UNIT_SOURCES:test/unit/%.c=$(BUILD)/unit/%) $(PROGRAMS:%=$(BUILD)/faulty/%) $(BUILD)/faulty/nfs.so
	@:

# Rewritten only when the flags change, which then rebuilds everything.
export BUILD_FLAGS_NOW := $(CC) $(FLAGS) $(LDFLAGS)
$(BUILD)/flags: always
	mkdir -p $(@D)
	[ "$$(cat $@ 2>/dev/null)" = "$$BUILD_FLAGS_NOW" ] || { echo "compiling into $(BIN)/" >&2; echo "$$BUILD_FLAGS_NOW" >$@; }

# protoc-c is deprecated, but older systems may have nothing else beside the plugin.
PROTOC := $(or $(wildcard $(dir $(shell command -v protoc-gen-c))protoc),protoc-c)
$(BUILD)/generated/%.pb-c.c: proto/%.proto $(BUILD)/flags
	mkdir -p $(@D)
	$(PROTOC) -Iproto --c_out=$(@D) $<

$(BUILD)/generated/%.o: $(BUILD)/generated/%.c $(GENERATED) $(BUILD)/flags
	$(COMPILE)

# The generated headers count as system headers, which -MMD leaves out, so every object depends on them.
$(BUILD)/%.o: %.c $(GENERATED) $(BUILD)/flags
	mkdir -p $(@D)
	$(COMPILE)

# These loops over an image's channels are left for the compiler to vectorise.
$(BUILD)/src/kernels/image/%.o: private FLAGS += -O3 -fno-trapping-math

define isa_rule
$(BUILD)/$1/%.o: src/kernels/simd/%.c $(BUILD)/flags
	mkdir -p $$(@D)
	$$(COMPILE) -O3 -DISA_$1 $(ISA_FLAGS_$1)
endef
$(foreach isa,$(ISAS),$(eval $(call isa_rule,$(isa))))

$(LIBRARY): $(LIBRARY_OBJECTS)
	rm -f $@
	$(AR) qcs $@ $^

$(BIN)/gae-%: $$(call program_objects,$$*) $(LIBRARY)
	mkdir -p $(@D)
	$(LINK)

$(BUILD)/unit/%: $(BUILD)/test/unit/%.o $(BUILD)/test/unit/support.o $(LIBRARY)
	mkdir -p $(@D)
	$(LINK) -lcmocka

FUZZ_TARGET_SOURCES := $(filter-out test/fuzz/main.c,$(wildcard test/fuzz/*.c))
$(BUILD)/unit/test_fuzz_cases: $(FUZZ_TARGET_SOURCES:%.c=$(BUILD)/%.o)

# Its peak is of fused multiply-adds, which ISO C does not form.
$(BUILD)/test/bench/%.o: private FLAGS += -ffp-contract=fast
$(BUILD)/bench/%: $(BUILD)/test/bench/%.o $(LIBRARY)
	mkdir -p $(@D)
	$(LINK)

# The programs again, for tests, with our own calls of these functions going through test/faults/faults.c.
WRAPPED := write fsync rename renameat2 malloc calloc realloc posix_memalign vasprintf clock_gettime
$(BUILD)/faulty/gae-%: $$(call program_objects,$$*) $(BUILD)/test/faults/faults.o $(LIBRARY)
	mkdir -p $(@D)
	$(LINK) $(WRAPPED:%=-Wl,--wrap=%) -Wl,--wrap=__vasprintf_chk,--strip-debug

$(BUILD)/faulty/nfs.so: test/faults/nfs.c $(BUILD)/flags
	mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) $(if $(filter 1,$(WERROR)),-Werror) $(CFLAGS) -fPIC -shared $< -o $@

TIDIED := $(LIBRARY_SOURCES) $(SIMD_SOURCES) $(PROGRAM_SOURCES) $(wildcard test/unit/*.c test/faults/*.c test/fuzz/*.c test/bench/*.c)
HEADERS := $(wildcard src/*/*.h src/*/*/*.h test/unit/*.h test/fuzz/*.h)
# The analyzer follows fewer paths through each function than by default, which would take a third of CI's time.
ANALYZER_BUDGET := -Xclang -analyzer-config -Xclang max-nodes=40000
lint-c: $(TIDIED:%.c=$(BUILD)/tidy/%.ok)
	clang-format --dry-run -Werror $(TIDIED) $(HEADERS)

$(BUILD)/tidy/%.ok: %.c $(HEADERS) $(GENERATED) .clang-tidy
	mkdir -p $(@D)
	$(CC) $(FLAGS) -Werror -fsyntax-only $<
	clang-tidy --quiet $< -- $(LANGUAGE) $(INCLUDES) $(WARNINGS) $(ANALYZER_BUDGET) \
	    $(if $(filter $(SIMD_SOURCES),$<),$(if $(filter avx2,$(ISAS)),-DISA_avx2 $(ISA_FLAGS_avx2))) >$@.log 2>&1 || \
	    { cat $@.log; exit 1; }
	touch $@

include src/cuda.mk
include src/mpi.mk

-include $(wildcard $(BUILD)/*/*.d $(BUILD)/*/*/*.d $(BUILD)/*/*/*/*.d)
