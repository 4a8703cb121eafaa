//go:build js && wasm

// Viewer is the Go program inside an exported page. It runs in a web worker, holds one model, and
// offers one JavaScript function, coppice(command, ...arguments), which returns {result} or {error}.
// `go generate ./wasm` builds it.
package main

import (
	"bytes"
	"errors"
	"fmt"
	"runtime/debug"
	"syscall/js"

	"github.com/coppice-ml/coppice/booster/model"
	"github.com/coppice-ml/coppice/wasm/internal/explore"
	"github.com/coppice-ml/coppice/wasm/internal/pack"
)

func main() {
	var v viewer
	js.Global().Set("coppice", js.FuncOf(func(_ js.Value, args []js.Value) (reply any) {
		// A panic would end the program, and leave the page with no model.
		defer func() {
			if problem := recover(); problem != nil {
				reply = map[string]any{"error": fmt.Sprint("the viewer failed: ", problem)}
			}
		}()
		result, err := v.run(args[0].String(), args[1:])
		if err != nil {
			return map[string]any{"error": err.Error()}
		}
		return map[string]any{"result": toJS(result)}
	}))
	select {}
}

type viewer struct{ explorer *explore.Explorer }

func (v *viewer) run(command string, args []js.Value) (any, error) {
	if command == "load" {
		return v.load(fromJS[byte](args[0]), args[1].Bool())
	}
	e := v.explorer
	if e == nil {
		return nil, errors.New("no model is open")
	}
	switch command {
	case "tree":
		return e.Tree(args[0].Int())
	case "rule":
		return e.Rule(args[0].Int(), args[1].Int())
	case "layout":
		return explore.LayOut(explore.Shape{
			Upper: fromJS[int32](args[0]), Lower: fromJS[int32](args[1]),
			Widths: fromJS[float32](args[2]), Heights: fromJS[float32](args[3]),
			NodeGap: args[4].Float(), LevelGap: args[5].Float(),
		}), nil
	case "predict":
		return e.Predict(query(args[0]))
	case "explain":
		return e.Explain(query(args[0]), args[1].Int())
	case "sweep":
		return e.Sweep(query(args[0]), args[1].Int(), fromJS[float32](args[2]))
	case "splits":
		return e.Splits(args[0].Int(), args[1].Int(), args[2].Int())
	case "readCSV":
		return e.ReadCSV(fromJS[byte](args[0]))
	case "scoreCSV":
		return e.ScoreCSV(args[0].Int(), args[1].Bool(), args[2].Bool())
	}
	return nil, fmt.Errorf("there is no command %q", command)
}

func (v *viewer) load(file []byte, packed bool) (*explore.Summary, error) {
	read := func(file []byte) (*model.Model, error) { return model.Read(bytes.NewReader(file)) }
	if packed {
		read = pack.Decode
		// Unpacking makes no garbage, so collecting meanwhile would only scan the nodes again and again.
		defer debug.SetGCPercent(debug.SetGCPercent(-1))
	}
	m, err := read(file)
	if err != nil {
		return nil, err
	}
	v.explorer = explore.New(m)
	return v.explorer.Summary(), nil
}

func query(q js.Value) explore.Query {
	return explore.Query{Row: fromJS[float32](q.Get("row")), Start: fromJS[float32](q.Get("start")), AllRounds: q.Get("allRounds").Bool()}
}
