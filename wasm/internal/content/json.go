package content

import (
	"reflect"
	"strings"
)

// ForJSON gives a value the shape in which the viewer hands one to the page. JSON cannot carry every number,
// so encode is asked first for each part, and reports whether it has a form for it.
func ForJSON(v reflect.Value, encode func(reflect.Value) (any, bool)) any {
	if encoded, ok := encode(v); ok {
		return encoded
	}
	switch v.Kind() {
	case reflect.Pointer:
		return ForJSON(v.Elem(), encode)
	case reflect.Struct:
		object := map[string]any{}
		for field, value := range v.Fields() {
			object[strings.ToLower(field.Name[:1])+field.Name[1:]] = ForJSON(value, encode)
		}
		return object
	case reflect.Slice:
		list := make([]any, v.Len())
		for i := range list {
			list[i] = ForJSON(v.Index(i), encode)
		}
		return list
	}
	return v.Interface()
}
