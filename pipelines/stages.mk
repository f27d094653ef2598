# Make names each goal's stages. One process runs them in order, so that RUN stays locked from the first to the last
# and a scheduler gets one job. Each stage judges by content whether it has work to do, so no file is a target, and a
# signal cannot make Make delete a checkpoint. `exec` lets Make's SIGTERM reach the stages, and they get one too if Make
# is killed.

stages = @tied='setpriv --pdeathsig TERM'; $$tied true 2>/dev/null || tied=; exec $$tied "$${GAE_ROOT}pipelines/stage.sh"

PIPELINE_TARGETS := demo pretrain finetune embed restore retrain resave evaluate rename export compare

pretrain finetune: all
	$(stages) $@ prepare train resave evaluate

demo: all
	$(stages) demo-pretrain prepare train resave evaluate
	$(stages) demo-finetune prepare train resave evaluate

embed: all
	$(stages) $@ prepare evaluate

restore: all
	$(stages) $@ prepare

retrain: all
	$(stages) $@ prepare train

resave evaluate: all
	$(stages) $@ prepare $@

rename export compare: all
	$(stages) $@ $@
