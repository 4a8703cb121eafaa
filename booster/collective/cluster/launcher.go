package cluster

import (
	"os"
	"slices"
	"strconv"
	"strings"
)

// launcher names the variables in which a program that starts tasks gives their rank and number, and the
// number of those on this host.
type launcher struct{ name, rank, size, localSize string }

// kubeflow is XGBoostJob, whose variables are PyTorch's. Its tasks meet at MASTER_ADDR and MASTER_PORT.
var kubeflow = launcher{"Kubeflow or a launcher like it", "RANK", "WORLD_SIZE", "LOCAL_WORLD_SIZE"}

// findLauncher looks for MPI first, since mpirun inherits Slurm's variables. SLURM_NTASKS is of no
// use: a batch script has it too, though it is one process.
func findLauncher() launcher {
	for _, l := range []launcher{
		{"mpirun", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_SIZE"},
		{"mpiexec", "PMI_RANK", "PMI_SIZE", "MPI_LOCALNRANKS"},
		{"srun", "SLURM_PROCID", "SLURM_STEP_NUM_TASKS", ""},
	} {
		// One task of these may have started the others.
		startedOthers := count(l.size) <= 1 && count(kubeflow.size) > 1 && isSet(kubeflow.rank)
		if isSet(l.rank) && !startedOthers {
			return l
		}
	}
	if isSet(kubeflow.size) {
		return kubeflow
	}
	return launcher{}
}

func isSet(variable string) bool { return os.Getenv(variable) != "" }

// count is 0 for a variable that holds no number.
func count(variable string) int {
	number, _ := strconv.Atoi(os.Getenv(variable))
	return number
}

// meetsAtMaster reports whether there are several tasks, which know their ranks and where to meet.
func (l launcher) meetsAtMaster() bool {
	return isSet("MASTER_ADDR") && isSet("MASTER_PORT") && isSet(l.rank) && count(l.size) > 1
}

// spansHosts reports whether the tasks are known to be on several hosts.
func (l launcher) spansHosts() bool {
	if l.localSize == "" {
		return count("SLURM_STEP_NUM_NODES") > 1
	}
	return isSet(l.localSize) && count(l.localSize) < count(l.size)
}

// checkAlone refuses to train alone where the environment tells of other tasks. Each would train on its own
// shard, and all would write the same file.
func (l launcher) checkAlone(env *environment) {
	const orNone = ", or DMLC_COMMUNICATOR=none if each task is to train alone"
	tasks := env.number(0, l.size)
	master := []string{"MASTER_ADDR", "MASTER_PORT", kubeflow.rank, kubeflow.size}
	unset := slices.DeleteFunc(slices.Clone(master), isSet)
	partOfMaster := l == kubeflow || l == launcher{} && len(master)-len(unset) >= 2
	switch {
	case tasks == 1:
	case partOfMaster && len(unset) > 0:
		env.fail("of a launcher's %s, some are set, but not %s: set all"+orNone, strings.Join(master, ", "), strings.Join(unset, " and "))
	case tasks > 1:
		env.fail("%s started %d tasks, but no tracker is given: set DMLC_TRACKER_URI and DMLC_TRACKER_PORT"+orNone, l.name, tasks)
	case count(l.rank) > 0:
		env.fail("%s is %d, but %s is not set: give the tracker and the number of workers"+orNone, l.rank, count(l.rank), l.size)
	}
	for variable, alone := range map[string]int{"DMLC_NUM_WORKER": 1, "DMLC_TASK_ID": 0, "FEDERATED_WORLD_SIZE": 1, "PMIX_RANK": 0} {
		if count(variable) > alone {
			env.fail("%s is %d, but no tracker or server is given: set its address"+orNone, variable, count(variable))
		}
	}
}
