# make mutants   the black-box suites against faulty builds; MUTANTS='gate/* hooks/*' picks some

.PHONY: mutants
mutants: all
	@ci/packages check test
	@tests/mutants/run --build '$(BUILD)' $(if $(JOBS),--jobs $(JOBS)) $(MUTANTS:%='%')
