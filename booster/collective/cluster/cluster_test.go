package cluster

import (
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/coppice-ml/coppice/booster/collective/federated"
	"github.com/coppice-ml/coppice/booster/collective/rabit"
)

func setEnvironment(t *testing.T, assignments string) {
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		if family, _, _ := strings.Cut(name, "_"); strings.Contains(" DMLC FEDERATED COPPICE OMPI PMI PMIX SLURM MASTER RANK WORLD LOCAL ", " "+family+" ") {
			t.Setenv(name, "")
		}
	}
	for _, assignment := range strings.Fields(assignments) {
		name, value, _ := strings.Cut(assignment, "=")
		t.Setenv(name, value)
	}
}

const (
	tracker = "DMLC_TRACKER_URI=head DMLC_TRACKER_PORT=9091 "
	master  = "MASTER_ADDR=head MASTER_PORT=9999 "
	pod     = master + "RANK=2 WORLD_SIZE=4 "
	slurm   = "SLURM_PROCID=5 SLURM_STEP_NUM_TASKS=8 "
	mpi     = "OMPI_COMM_WORLD_RANK=1 OMPI_COMM_WORLD_SIZE=3 "
)

func TestResolve(t *testing.T) {
	for _, test := range []struct {
		environment string
		given, want Config
	}{
		{"", Config{}, Config{Type: None}},
		{"SLURM_PROCID=0 SLURM_NTASKS=8", Config{}, Config{Type: None}},
		{mpi + "DMLC_COMMUNICATOR=none", Config{}, Config{Type: None}},
		{tracker, Config{Type: None}, Config{Type: None}},
		{tracker + "DMLC_COMMUNICATOR=bad", Config{Workers: 2}, Config{Type: InMemory, Workers: 2}},
		{"DMLC_COMMUNICATOR=in-memory DMLC_NUM_WORKER=4", Config{}, Config{Type: InMemory, Workers: 4}},
		{tracker + slurm, Config{}, Config{Type: Rabit, Tracker: "head:9091", TaskID: "5", Workers: 8}},
		{tracker + slurm + mpi, Config{}, Config{Type: Rabit, Tracker: "head:9091", TaskID: "1", Workers: 3}},
		{tracker + "PMI_RANK=2 PMI_SIZE=4", Config{}, Config{Type: Rabit, Tracker: "head:9091", TaskID: "2", Workers: 4}},
		{tracker + mpi + "DMLC_TASK_ID=7", Config{}, Config{Type: Rabit, Tracker: "head:9091", TaskID: "7"}},
		{
			tracker + "DMLC_TASK_ID=7 DMLC_NUM_WORKER=9 DMLC_TIMEOUT=3 COPPICE_JOB_TOKEN=theirs COPPICE_TLS=1",
			Config{Tracker: "own:1", TaskID: "0", Workers: 2, Timeout: time.Hour, Security: rabit.Security{Token: "own"}},
			Config{
				Type: Rabit, Tracker: "own:1", TaskID: "0", Workers: 2, Security: rabit.Security{Token: "own", TLS: true},
				Timeout: time.Hour, JoinTimeout: 3 * time.Second, CallTimeout: 3 * time.Second,
			},
		},
		{pod, Config{}, Config{Type: Rabit, Tracker: "head:9999", TaskID: "2", Workers: 4, StartTracker: true}},
		{pod + "SLURM_PROCID=0", Config{}, Config{Type: Rabit, Tracker: "head:9999", TaskID: "2", Workers: 4, StartTracker: true}},
		{master + slurm, Config{}, Config{Type: Rabit, Tracker: "head:9999", TaskID: "5", Workers: 8, StartTracker: true}},
		{pod + tracker, Config{}, Config{Type: Rabit, Tracker: "head:9091", TaskID: "2", Workers: 4}},
		{pod + "DMLC_COMMUNICATOR=none", Config{}, Config{Type: None}},
		{master + "RANK=0 WORLD_SIZE=1", Config{}, Config{Type: None}},
		{master + "SLURM_PROCID=0", Config{}, Config{Type: None}},
		{"RANK=3", Config{}, Config{Type: None}},
		{"DMLC_TRACKER_URI=::1 DMLC_TRACKER_PORT=1", Config{}, Config{Type: Rabit, Tracker: "[::1]:1"}},
		{
			"FEDERATED_SERVER_ADDRESS=hub:1 FEDERATED_WORLD_SIZE=3 FEDERATED_SERVER_CERT_PATH=a FEDERATED_CLIENT_CERT_PATH=b FEDERATED_CLIENT_KEY_PATH=c",
			Config{},
			Config{Type: Federated, Server: "hub:1", Workers: 3, Credentials: federated.Credentials{Authority: "a", Certificate: "b", Key: "c"}},
		},
	} {
		setEnvironment(t, test.environment)
		if got, err := test.given.Resolve(); err != nil || !reflect.DeepEqual(got, test.want) {
			t.Errorf("with %s: got %+v, %v; want %+v", test.environment, got, err, test.want)
		}
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for environment, words := range map[string]string{
		"DMLC_COMMUNICATOR=gloo":            `"gloo", but must be none, in-memory, rabit or federated`,
		"DMLC_COMMUNICATOR=in-memory":       "from 1 to 1024 workers",
		"DMLC_COMMUNICATOR=federated":       "FEDERATED_SERVER_ADDRESS",
		"DMLC_TRACKER_URI=head":             "DMLC_TRACKER_PORT",
		tracker + "DMLC_NUM_WORKER=many":    `DMLC_NUM_WORKER must be a whole number, not "many"`,
		tracker + "COPPICE_TLS=perhaps":     "COPPICE_TLS must be 1 or 0",
		tracker + "COPPICE_START_TRACKER=1": "needs its rank",
		master:                              "but not RANK and WORLD_SIZE",
		master + "RANK=1":                   "but not WORLD_SIZE",
		master + "WORLD_SIZE=2":             "but not RANK",
		"RANK=0 WORLD_SIZE=2":               "but not MASTER_ADDR and MASTER_PORT",
		pod + "WORLD_SIZE=many":             "WORLD_SIZE must be a whole number",
		pod + "RANK=first":                  "needs its rank",
		"SLURM_PROCID=3":                    "SLURM_STEP_NUM_TASKS is not set",
		"DMLC_NUM_WORKER=2":                 "DMLC_NUM_WORKER is 2, but no tracker",
		mpi:                                 "mpirun started 3 tasks, but no tracker",
	} {
		setEnvironment(t, environment)
		if _, err := (Config{}).Resolve(); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("with %s: want %q, got %v", environment, words, err)
		}
	}
}

func TestWorkersAloneDoNotHideAJob(t *testing.T) {
	setEnvironment(t, pod)
	if _, err := (Config{Workers: 4}).Resolve(); err == nil || !strings.Contains(err.Error(), "train by itself") {
		t.Errorf("got %v", err)
	}
}

func TestJoinWithinTheProcess(t *testing.T) {
	setEnvironment(t, "")
	for workers, config := range map[int]Config{1: {}, 3: {Workers: 3}} {
		if comms, err := Join(t.Context(), config); err != nil || len(comms) != workers || comms[0].WorldSize() != workers {
			t.Errorf("%+v gives %v, %v", config, comms, err)
		}
	}
}

// FuzzEnvironment checks that Resolve, which opens nothing, gives an error or a settled configuration.
func FuzzEnvironment(f *testing.F) {
	f.Add(tracker + mpi + "COPPICE_TLS=1 COPPICE_START_TRACKER=true DMLC_TIMEOUT=5 DMLC_WORKER_PORT=7 COPPICE_JOB_TOKEN=x")
	f.Add(pod + "LOCAL_WORLD_SIZE=2 PMIX_RANK=1")
	f.Add(slurm + "DMLC_COMMUNICATOR=in-memory DMLC_NUM_WORKER=2 DMLC_TASK_ID=1 PMI_RANK=0 PMI_SIZE=2")
	f.Add("FEDERATED_SERVER_ADDRESS=[::1]:9 FEDERATED_WORLD_SIZE=2")
	f.Fuzz(func(t *testing.T, assignments string) {
		if strings.Contains(assignments, "\x00") || slices.ContainsFunc(strings.Fields(assignments), func(text string) bool { return text[0] == '=' }) {
			return // no environment holds these
		}
		setEnvironment(t, assignments)
		c, err := Config{}.Resolve()
		if err != nil {
			return
		}
		if again, err := c.Resolve(); err != nil || !reflect.DeepEqual(again, c) {
			t.Errorf("%+v became %+v, %v", c, again, err)
		}
	})
}
