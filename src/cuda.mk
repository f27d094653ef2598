# The CUDA back end, its emulation for tests, and the bundle for a GPU machine. Part of build.mk.

NVCC ?= $(firstword $(shell command -v nvcc) $(wildcard /usr/local/cuda/bin/nvcc))
CUDA_SOURCES := $(wildcard src/kernels/cuda/*.cu)
CUDA_HEADERS := $(wildcard src/kernels/cuda/*h) src/base/error.h
CUDA_LIBRARY := $(BIN)/libgae-cuda.so
OLDEST_CUDA := 12

# One PTX serves every card, so the front end runs once. sm_86 and sm_89 run sm_80's code, and later cards the PTX.
# Denormals are flushed to zero, as on the CPU.
NVCC_LANGUAGE := -std=c++17 -O2 --extended-lambda -ftz=true -Xcompiler -fPIC,-fvisibility=hidden
NVCC_FLAGS := $(NVCC_LANGUAGE) -Isrc '-gencode=arch=compute_75,code=[sm_75,sm_80,sm_90,compute_75]' \
              -Xcompiler -Wall,-Wextra -Xptxas -warn-spills,-warn-lmem-usage
NVCC_WERROR := -Werror all-warnings -Xptxas -Werror -Xcompiler -Werror
TOOLKIT = $(abspath $(dir $(realpath $(shell command -v $(NVCC))))..)

.PHONY: cuda cuda-emulated lint-cuda gpu-check

ifeq ($(NVCC),)
cuda:
	echo "make: error: the CUDA back end needs nvcc, which is not on the PATH" >&2
	echo "hint: install the CUDA Toolkit, or name the compiler: NVCC=/path/to/nvcc" >&2
	exit 1
else
cuda: $(CUDA_LIBRARY)
	@:
# A plain build makes the library only when a run may use it, and keeps one that is there up to date.
programs: $(if $(filter cuda% auto,$(GAE_ARG_DEVICE)),$(CUDA_LIBRARY),$(wildcard $(CUDA_LIBRARY)))
endif

export CUDA_FLAGS_NOW := $(NVCC) $(NVCC_FLAGS)
$(BUILD)/cuda/flags: always
	mkdir -p $(@D)
	[ "$$(cat $@ 2>/dev/null)" = "$$CUDA_FLAGS_NOW" ] || { echo "compiling the CUDA back end" >&2; echo "$$CUDA_FLAGS_NOW" >$@; }

$(BUILD)/cuda/release: $(BUILD)/cuda/flags
	$(NVCC) --version | sed -n 's/.*release \([0-9.]*\).*/\1/p' >$@
	[ "$$(cut -d. -f1 $@)" -ge $(OLDEST_CUDA) ] 2>/dev/null || { \
	    echo "make: error: the CUDA back end needs CUDA $(OLDEST_CUDA) or later, and $(NVCC) is release '$$(cat $@)'"; \
	    echo "hint: install a newer CUDA Toolkit, or name its compiler: NVCC=/path/to/nvcc"; exit 1; } >&2

# nvcc spends seconds on its own headers in each file. So all kernels are compiled as one, and the sources without any
# go straight to the host's compiler.
WITHOUT_KERNELS := context memory stream
KERNEL_SOURCES := $(filter-out $(WITHOUT_KERNELS:%=src/kernels/cuda/%.cu),$(CUDA_SOURCES))
NVCC_COMPILE = $(NVCC) $(NVCC_FLAGS) $(if $(filter 1,$(WERROR)),$(NVCC_WERROR)) -c -o $@

$(BUILD)/cuda/kernels.o: $(KERNEL_SOURCES) $(CUDA_HEADERS) $(BUILD)/cuda/release
	printf '#include "%s"\n' $(KERNEL_SOURCES:src/%=%) >$(@:.o=.cu)
	$(NVCC_COMPILE) $(@:.o=.cu)

$(BUILD)/cuda/%.o: src/kernels/cuda/%.cu $(CUDA_HEADERS) $(BUILD)/cuda/release
	$(NVCC_COMPILE) -x c++ $<

ifneq ($(filter cuda% gpu-check,$(MAKECMDGOALS) $(GAE_ARG_DEVICE)),)
$(CUDA_LIBRARY): $(patsubst %,$(BUILD)/cuda/%.o,kernels $(WITHOUT_KERNELS))
	mkdir -p $(@D)
	$(NVCC) -shared -arch=sm_75 $^ -lcublas -Xlinker -rpath=$(TOOLKIT)/lib64:$(TOOLKIT)/lib -o $@
else
# Nothing depends on a GPU here, so a toolkit that cannot build the library must not stop the run.
$(CUDA_LIBRARY): $(CUDA_SOURCES) $(CUDA_HEADERS) $(BUILD)/cuda/flags
	$(MAKE) -f src/build.mk cuda >$(BUILD)/cuda/log 2>&1 || { \
	    echo "make: warning: the CUDA back end could not be built, so DEVICE=auto uses $(if $(wildcard $@),its earlier build or )the CPU"; \
	    grep -i -m 1 'error\|fatal' $(BUILD)/cuda/log; echo "hint: 'make cuda' shows all the messages"; } >&2
endif

# Programs load the library that lies beside them, so only these copies and the unit tests can load the emulation.
EMULATED := $(BUILD)/emulated
SHIM_SOURCES := $(wildcard test/cuda/shim/*.cpp)
SHIM_HEADERS := $(wildcard test/cuda/shim/*.h)
SHIM_FLAGS := -std=c++17 -Isrc -Itest/cuda/shim -Wall -Wextra -Wshadow -Wno-unknown-pragmas
SHIM_COMPILE = $(CXX) $(SHIM_FLAGS) $(if $(filter 1,$(WERROR)),-Werror) -O2 -g1 -fPIC -fvisibility=hidden \
               -fno-strict-aliasing -fno-exceptions -fno-math-errno -x c++ -c $< -o $@
GPU_TOOL_SOURCES := $(wildcard test/cuda/*.c)
GPU_TOOLS := $(GPU_TOOL_SOURCES:test/cuda/%.c=$(EMULATED)/%)

unit-tests: cuda-emulated
cuda-emulated: $(addprefix $(EMULATED)/,libgae-cuda.so gae-train gae-eval gae-run gae-classify) $(GPU_TOOLS)
	@:

$(BUILD)/shim/%.o: src/kernels/cuda/%.cu $(CUDA_HEADERS) $(SHIM_HEADERS) $(BUILD)/flags
	mkdir -p $(@D)
	$(SHIM_COMPILE) $(SANITIZERS)

$(BUILD)/shim/device/%.o: test/cuda/shim/%.cpp $(SHIM_HEADERS) $(BUILD)/flags
	mkdir -p $(@D)
	$(SHIM_COMPILE) $(if $(filter threads,$*),,$(SANITIZERS))

$(EMULATED)/libgae-cuda.so: $(CUDA_SOURCES:src/kernels/cuda/%.cu=$(BUILD)/shim/%.o) \
                             $(SHIM_SOURCES:test/cuda/shim/%.cpp=$(BUILD)/shim/device/%.o)
	mkdir -p $(@D)
	$(CXX) -shared $(SANITIZERS) $^ -o $@

$(filter $(BUILD)/unit/test_gpu_%,$(UNIT_SOURCES:test/%.c=$(BUILD)/%)): | $(BUILD)/unit/libgae-cuda.so
$(BUILD)/unit/libgae-cuda.so: $(EMULATED)/libgae-cuda.so
	mkdir -p $(@D)
	ln -sfr $< $@

$(EMULATED)/gae-%: $(BIN)/gae-%
	mkdir -p $(@D)
	cp -f $< $@

$(EMULATED)/gpu-%: $(BUILD)/test/cuda/gpu-%.o $(LIBRARY)
	mkdir -p $(@D)
	$(LINK)

gpu-check: programs cuda $(GPU_TOOLS)
	test/cuda/bundle.sh build/gpu-check.tar.gz '$(NVCC_LANGUAGE)' $(GPU_TOOLS) $(CUDA_LIBRARY) \
	    $(addprefix $(BIN)/gae-,synth load build train eval classify)

# clang-tidy sees the CUDA sources as the emulation does. The C among them is linted with the rest.
lint-c: lint-cuda
lint-cuda: $(GPU_TOOL_SOURCES:%.c=$(BUILD)/tidy/%.ok) $(patsubst %,$(BUILD)/tidy/%.cxx-ok,$(CUDA_SOURCES) $(SHIM_SOURCES))
	clang-format --dry-run -Werror $(CUDA_SOURCES) $(CUDA_HEADERS) $(SHIM_SOURCES) $(SHIM_HEADERS) $(GPU_TOOL_SOURCES)

$(BUILD)/tidy/%.cxx-ok: % $(CUDA_HEADERS) $(SHIM_HEADERS) .clang-tidy
	mkdir -p $(@D)
	clang-tidy --quiet $< -- -x c++ $(SHIM_FLAGS) >$@.log 2>&1 || { cat $@.log; exit 1; }
	touch $@
