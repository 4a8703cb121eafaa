//go:build js && wasm

// Viewer is the Go program inside an exported page. It runs in a web worker, holds one model, and
// offers one JavaScript function, coppice(command, ...arguments), which returns {result} or {error}.
// `go generate ./wasm` builds it.
package main

import (
	"bytes"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"syscall/js"

	"github.com/coppice-ml/coppice/booster/model"
	"github.com/coppice-ml/coppice/internal/fault"
	"github.com/coppice-ml/coppice/wasm/internal/explore"
	"github.com/coppice-ml/coppice/wasm/internal/pack"
)

// maxMemory keeps the heap within the 4 GiB that WebAssembly can address.
const maxMemory = 3 << 30

func main() {
	debug.SetMemoryLimit(maxMemory)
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
			return map[string]any{"error": fault.Page.Word(err)}
		}
		var spelled []explore.Spelled
		if v.explorer != nil {
			spelled = v.explorer.TakeSpelled()
		}
		return map[string]any{"result": toJS(result), "spelled": toJS(spelled)}
	}))
	select {}
}

type viewer struct {
	pieces pack.Decoder
	// buffer holds one piece after another.
	buffer   []byte
	explorer *explore.Explorer
}

func (v *viewer) run(command string, args []js.Value) (any, error) {
	switch command {
	case "load":
		if err := v.open(model.Read(bytes.NewReader(fromJS[byte](args[0])))); err != nil {
			return nil, err
		}
		return v.explorer.Summary(), nil
	case "addPiece":
		// Unpacking makes no garbage, so collecting would only scan the nodes again and again.
		debug.SetGCPercent(-1)
		v.buffer = slices.Grow(v.buffer[:0], args[0].Length())[:args[0].Length()]
		js.CopyBytesToGo(v.buffer, args[0])
		return true, v.pieces.Add(v.buffer)
	case "loadPieces":
		defer resumeCollecting()
		return true, v.open(v.pieces.Model())
	}
	e := v.explorer
	if e == nil {
		return nil, errors.New("no model is open")
	}
	switch command {
	case "summary":
		return e.Summary(), nil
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
		q := args[0]
		return e.Splits(explore.SplitQuery{
			Feature: q.Get("feature").Int(), Category: q.Get("category").Int(), OnlyApart: q.Get("onlyApart").Bool(),
			Output: q.Get("output").Int(), AllRounds: q.Get("allRounds").Bool(), Limit: q.Get("limit").Int(),
		})
	case "fillParts":
		return e.FillParts(fromJS[float32](args[0])), nil
	case "use":
		return e.Use(args[0].Int()), nil
	case "spell":
		return true, e.Spell(args[0].Int(), fromJS[float32](args[1])...)
	case "parse":
		return e.Parse(args[0].Int(), args[1].String(), args[2].Bool())
	case "ticks":
		return e.Ticks(args[0].Int(), args[1].Float(), args[2].Float(), args[3].Float())
	case "readCSV":
		text, err := decodeText(args[0], e.Encoding())
		if err != nil {
			return nil, err
		}
		return e.ReadCSV(text, readOptions(args[1]))
	case "readCells":
		return e.ReadCells(fromJS[byte](args[0]), args[1].Int(), readOptions(args[2]))
	case "writeCells":
		rows := args[0]
		return e.WriteCells(explore.OwnRows{
			Values: fromJS[float32](rows.Get("values")), Starts: fromJS[float32](rows.Get("starts")), StartColumns: stringsFromJS(rows.Get("startColumns")),
			Unknown: stringsFromJS(rows.Get("unknown")), UnknownAt: fromJS[int32](rows.Get("unknownAt")),
		}), nil
	case "trend":
		return e.Trend(args[0].Int(), args[1].Int())
	case "labelColumns":
		return e.LabelColumns()
	case "predictFile":
		return e.PredictFile()
	case "performance":
		return e.Performance(args[0].String(), fromJS[int32](args[1]))
	case "scoreCSV":
		return e.ScoreCSV(args[0].Int(), args[1].Bool(), args[2].Bool())
	}
	return nil, fmt.Errorf("there is no command %q", command)
}

func (v *viewer) open(m *model.Model, err error) error {
	if err == nil {
		v.explorer = explore.New(m)
	}
	return err
}

// resumeCollecting turns the collector back on once memory has doubled. Doing so at once would start
// a collection, which holds up the first answers about a large model for seconds.
func resumeCollecting() {
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	debug.SetMemoryLimit(min(2*int64(memory.Sys)+32<<20, maxMemory))
	runtime.AddCleanup(new([4]uint64), func(struct{}) {
		debug.SetGCPercent(100)
		debug.SetMemoryLimit(maxMemory)
	}, struct{}{})
}

func query(q js.Value) explore.Query {
	return explore.Query{Row: fromJS[float32](q.Get("row")), Start: fromJS[float32](q.Get("start")), AllRounds: q.Get("allRounds").Bool()}
}

func readOptions(o js.Value) explore.ReadOptions {
	return explore.ReadOptions{StartColumns: stringsFromJS(o.Get("startColumns")), Compared: o.Get("compared").Bool()}
}
