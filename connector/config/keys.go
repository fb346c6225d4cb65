package config

import (
	"reflect"
	"strings"
)

// Key is one setting, for the environment and the reference.
type Key struct {
	// Name is its path, with [] for the entries of a list: "tables[].query".
	Name string
	Doc  string
	Type reflect.Type
}

// Keys lists every setting, in the order of the code.
func Keys() []Key { return keysOf("", reflect.TypeFor[Config]()) }

func keysOf(prefix string, section reflect.Type) (keys []Key) {
	for field := range section.Fields() {
		name, doc := field.Tag.Get("koanf"), field.Tag.Get("doc")
		switch {
		case name == "-":
		case doc != "":
			keys = append(keys, Key{Name: prefix + name, Doc: doc, Type: field.Type})
		case field.Type.Kind() == reflect.Slice:
			keys = append(keys, keysOf(prefix+name+"[].", field.Type.Elem())...)
		default:
			keys = append(keys, keysOf(prefix+name+".", field.Type)...)
		}
	}
	return keys
}

// Variable is the environment variable that sets the key, if one can.
func (k Key) Variable() string {
	if strings.Contains(k.Name, "[]") || k.Type.Kind() == reflect.Struct || k.Type.Kind() == reflect.Map {
		return ""
	}
	return "NOWLAKE_" + strings.ToUpper(strings.ReplaceAll(k.Name, ".", "_"))
}

// IsPath reports whether the key names a file.
func (k Key) IsPath() bool {
	return k.Name == "db" || k.Name == "mapping" || k.Name == "repositories" || strings.HasSuffix(k.Name, "_file")
}
