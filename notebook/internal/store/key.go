package store

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// Key hashes plain data into a name for a file. Later releases must find today's files, so it ignores
// what they may change: the names and methods of types, the order of a struct's fields, and fields
// that are zero, as a new one is in older code.
func Key(parts ...any) string {
	hash := sha256.New()
	for _, part := range parts {
		fmt.Fprint(hash, counted(spell(reflect.ValueOf(part))))
	}
	return hex.EncodeToString(hash.Sum(nil)[:12])
}

func counted(text string) string { return strconv.Itoa(len(text)) + ":" + text }

func spell(v reflect.Value) string {
	var items []string
	switch kind := v.Kind(); {
	case kind == reflect.Invalid:
		return "nil"
	case kind == reflect.Pointer || kind == reflect.Interface:
		return spell(v.Elem())
	case kind == reflect.String:
		return v.String()
	case kind == reflect.Bool:
		return strconv.FormatBool(v.Bool())
	case v.CanInt():
		return strconv.FormatInt(v.Int(), 10)
	case v.CanUint():
		return strconv.FormatUint(v.Uint(), 10)
	case v.CanFloat():
		return strconv.FormatFloat(v.Float(), 'g', -1, v.Type().Bits())
	case kind == reflect.Slice || kind == reflect.Array:
		for i := range v.Len() {
			items = append(items, counted(spell(v.Index(i))))
		}
	case kind == reflect.Map:
		for key, value := range v.Seq2() {
			items = append(items, counted(spell(key))+counted(spell(value)))
		}
		slices.Sort(items)
	case kind == reflect.Struct:
		for field, value := range v.Fields() {
			if !value.IsZero() {
				items = append(items, counted(field.Name)+counted(spell(value)))
			}
		}
		slices.Sort(items)
	default:
		// A function or a channel has only its address, which another process is unlikely to match.
		return fmt.Sprint(v)
	}
	return "[" + strings.Join(items, "") + "]"
}
