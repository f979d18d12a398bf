package web

import (
	"os"
	"reflect"
	"strings"
	"testing"
)

func TestTheManualHasEveryFieldOfTheStatus(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/monitoring.md")
	if err != nil {
		t.Fatal(err)
	}
	_, section, _ := strings.Cut(string(manual), "\n## status.json\n")
	section, _, _ = strings.Cut(section, "\n## ")
	for _, name := range jsonNames(reflect.TypeFor[status]()) {
		if !strings.Contains(section, "`"+name+"`") {
			t.Errorf("%s is not described", name)
		}
	}
}

func jsonNames(of reflect.Type) (names []string) {
	if of.Kind() == reflect.Pointer || of.Kind() == reflect.Slice {
		return jsonNames(of.Elem())
	}
	if of.Kind() != reflect.Struct {
		return nil
	}
	for field := range of.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "-" {
			continue
		}
		if !field.Anonymous {
			names = append(names, name)
		}
		names = append(names, jsonNames(field.Type)...)
	}
	return names
}
