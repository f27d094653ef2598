# Make orders the stages. Each one judges by content whether it has work to do, so no file is a target, and a signal
# cannot make Make delete a checkpoint. `exec` lets Make's SIGTERM reach the stage.

stage = @exec "$${GAE_ROOT}pipelines/stage.sh"

define train_and_evaluate
$(stage) $1 prepare
$(stage) $1 train
$(stage) $1 resave
$(stage) $1 evaluate
endef

.PHONY: demo pretrain finetune embed restore retrain resave evaluate rename export

pretrain finetune: all
	$(call train_and_evaluate,$@)

demo: all
	$(call train_and_evaluate,demo-pretrain)
	$(call train_and_evaluate,demo-finetune)

embed: all
	$(stage) $@ prepare
	$(stage) $@ evaluate

restore: all
	$(stage) $@ prepare

retrain: all
	$(stage) $@ prepare
	$(stage) $@ train

resave evaluate: all
	$(stage) $@ prepare
	$(stage) $@ $@

rename export: all
	$(stage) $@ $@
