# Hands users' variables to the shell untouched. Make never expands them and never uses them as file names, so any
# character is safe. Only the command line counts: a stray DATA or FORCE in the environment does not.

PIPELINE_VARIABLES := DATA FEATURES TARGET_FEATURES LABELS CONFIG RUN CKPT STEPS SEED THREADS DEVICE FORCE OUT \
                      ADD_PREFIX DATA_MIRROR \
                      LOAD_FLAGS BUILD_FLAGS RESTORE_FLAGS TRAIN_FLAGS EVAL_FLAGS RENAME_FLAGS EXPORT_FLAGS \
                      MEMORY QUIET LAUNCH RANKS SEEDS MPI_FLAGS SLURM_FLAGS CONDA PARQUET
# These count in the environment too, as packagers expect: to miss a DESTDIR there would write into the real system.
INSTALL_VARIABLES := PREFIX DESTDIR
BUILD_VARIABLES := CC CXX NVCC MPICC AR CFLAGS CPPFLAGS LDFLAGS PKG_CONFIG_PATH SANITIZE WERROR V SHELL

given = $(filter command,$(origin $1))
ON_COMMAND_LINE := $(foreach name,$(.VARIABLES),$(if $(call given,$(name)),$(name)))
UNKNOWN := $(filter-out $(PIPELINE_VARIABLES) $(INSTALL_VARIABLES) $(BUILD_VARIABLES) GAE_%,$(ON_COMMAND_LINE))

# Another Makefile that calls this one passes its own variables down; there only a miscased name of ours is an error.
ifneq ($(MAKELEVEL),0)
UNKNOWN := $(filter data features labels config run ckpt steps seed threads device memory force ranks seeds,$(UNKNOWN))
endif
ifneq ($(UNKNOWN),)
$(error unknown variable '$(firstword $(UNKNOWN))'. hint: names are in capitals: $(strip $(PIPELINE_VARIABLES) $(INSTALL_VARIABLES)))
endif
ifeq ($(MAKELEVEL) $(MAKECMDGOALS) $(call given,PREFIX),0 rename command)
$(error rename takes no PREFIX, which is where to install. hint: ADD_PREFIX goes before every name)
endif

define pass_on
override GAE_ARG_$1 := $$(if $$(call given,$1)$2,$$(value $1))
export GAE_ARG_$1
override $1 :=
unexport $1
endef
$(foreach name,$(PIPELINE_VARIABLES),$(eval $(call pass_on,$(name))))
$(foreach name,$(INSTALL_VARIABLES),$(eval $(call pass_on,$(name),always)))
MAKEOVERRIDES :=

export GAE_GOALS := $(MAKECMDGOALS)
