package layers

import (
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/coppice-ml/coppice/"

func goCommand(t *testing.T, env []string, args ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), "go", args...)
	command.Env = append(os.Environ(), env...)
	out, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("go %v: %v\n%s", args, err, out)
	}
	return string(out)
}

func TestImportsPointOneWay(t *testing.T) {
	const (
		training = `^(booster$|booster/(data|collective)|internal/(engine|bins|loss|treemath))`
		plotting = `^(viz|wasm)|gonum\.org|go-echarts`
		cuda     = `^gpu|purego`
		network  = `^net$|^net/http|grpc`
		heavy    = `grpc|parquet|data/xlsx|go-echarts|gorgonia|chromedp`
		gonb     = `^notebook|gonb`
	)
	for from, forbidden := range map[string][]string{
		"booster":       {plotting, cuda, network, heavy, gonb},
		"booster/data":  {plotting, cuda, network, heavy, gonb, `^booster$`},
		"booster/model": {training, plotting, cuda, network, heavy, gonb},
		"booster/spark": {plotting, heavy, gonb},
		"gpu":           {plotting, network, heavy, gonb},
		"viz":           {cuda, heavy, gonb},
		"wasm":          {cuda, heavy, gonb},
		"wasm/viewer":   {training, cuda, network, heavy, gonb, `^viz|gonum\.org|^encoding/json`},
		"notebook":      {heavy},
		"cmd/coppice":   {`gonb/gonbui|gorgonia|chromedp`},
	} {
		var env []string
		if from == "wasm/viewer" {
			env = []string{"GOOS=js", "GOARCH=wasm"}
		}
		imports := strings.Fields(strings.ReplaceAll(goCommand(t, env, "list", "-deps", module+from), module, ""))
		if !slices.Contains(imports, "booster/model") {
			t.Fatalf("the imports of %s were not understood: %v", from, imports)
		}
		pattern := regexp.MustCompile(strings.Join(forbidden, "|"))
		for _, path := range imports {
			if pattern.MatchString(path) {
				t.Errorf("%s depends on %s", from, path)
			}
		}
	}
}

func TestNoPlatformFusesTheTrainersArithmetic(t *testing.T) {
	if testing.Short() {
		t.Skip("it compiles for arm64, which takes a while")
	}
	args := []string{"build", "-gcflags=-S"}
	for _, path := range []string{"booster", "internal/treemath", "internal/bins", "internal/engine", "internal/cpu", "internal/reference"} {
		args = append(args, module+path)
	}
	assembly := goCommand(t, []string{"GOARCH=arm64", "GOOS=linux"}, args...)
	if !strings.Contains(assembly, "FMULD") {
		t.Fatal("the compiler printed no arithmetic")
	}
	for _, line := range regexp.MustCompile(`.*\tFN?M(ADD|SUB)[SD]\t.*`).FindAllString(assembly, -1) {
		t.Errorf("wrap the product in a conversion: %s", line)
	}
}
