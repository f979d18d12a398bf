package script

import (
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/cellserver/cellserver/internal/util/words"
)

// A Registry is a server's libraries. It has no lock: a change needs the keyspace to itself,
// and whoever reads it must be inside the gate. Only Counts and Changes are for any goroutine.
type Registry struct {
	catalog  catalog
	resident resident

	libraryCount, functionCount, changes atomic.Int64
}

// A catalog finds libraries by their names, and functions by theirs in lower case.
type catalog struct {
	libraries map[string]*Library
	functions map[string]*Function
}

func newCatalog() catalog { return catalog{map[string]*Library{}, map[string]*Function{}} }

// link lets the first of two functions win, whose names differ only in case. Redis takes such a library too.
func (c catalog) link(library *Library) {
	c.libraries[library.Name] = library
	for _, f := range slices.Backward(library.Functions) {
		c.functions[strings.ToLower(f.Name)] = f
	}
}

func (c catalog) unlink(library *Library) {
	delete(c.libraries, library.Name)
	for _, f := range library.Functions {
		delete(c.functions, strings.ToLower(f.Name))
	}
}

// refuseClash looks for a function of the library whose name another has, which is not about to be replaced.
func (c catalog) refuseClash(library *Library, replacements catalog) error {
	for _, f := range library.Functions {
		other := c.functions[strings.ToLower(f.Name)]
		if other != nil && replacements.libraries[other.library.Name] == nil {
			return Error("ERR Function " + f.Name + " already exists")
		}
	}
	return nil
}

// NewRegistry returns an empty one, whose libraries count towards the memory of the runner's scripts.
func NewRegistry(runner *Runner) *Registry {
	r := &Registry{catalog: newCatalog(), resident: resident{budget: &runner.machines.budget, libraries: map[*Library]struct{}{}}}
	runner.reclaim = r.resident.reclaim
	return r
}

// Find returns the function that a client names, in any letter case, or nil.
func (r *Registry) Find(name []byte) *Function {
	if f := r.catalog.functions[string(name)]; f != nil {
		return f
	}
	lower := make([]byte, 0, 128) // on the stack
	for _, b := range name {
		lower = append(lower, words.Lower(b))
	}
	return r.catalog.functions[string(lower)]
}

// Libraries returns all of them, in the order of their names.
func (r *Registry) Libraries() []*Library {
	return slices.SortedFunc(maps.Values(r.catalog.libraries), func(a, b *Library) int { return strings.Compare(a.Name, b.Name) })
}

// Sources returns the texts of Libraries.
func (r *Registry) Sources() (sources []string) {
	for _, library := range r.Libraries() {
		sources = append(sources, library.Source)
	}
	return sources
}

// Counts tells how many libraries and functions there are.
func (r *Registry) Counts() (libraries, functions int64) {
	return r.libraryCount.Load(), r.functionCount.Load()
}

// Memory returns the bytes that the libraries took when they were loaded, and those that they hold now with their garbage.
func (r *Registry) Memory() (loaded, inUse int64) { return r.resident.size, r.resident.inUse() }

// Changes counts the changes since the start.
func (r *Registry) Changes() int64 { return r.changes.Load() }

// Load adds a library and returns its name. If it fails, nothing has changed.
func (r *Registry) Load(source string, replace bool, how Loading) (name string, err error) {
	defer r.resident.collect()
	taken := r.catalog
	if replace {
		taken = catalog{}
	}
	library, err := r.build(source, taken, how)
	if err != nil {
		return "", err
	}
	added := newCatalog()
	added.link(library)
	if err := r.catalog.refuseClash(library, added); err != nil {
		r.resident.forget(library)
		return "", err
	}
	r.install(added)
	return library.Name, nil
}

// build makes a library whose name is not taken.
func (r *Registry) build(source string, taken catalog, how Loading) (*Library, error) {
	name, body, err := parseLibrary(source)
	if err != nil {
		return nil, err
	}
	if taken.libraries[name] != nil {
		return nil, Error("ERR Library '" + name + "' already exists")
	}
	return r.resident.load(name, source, body, how)
}

// install puts libraries in the place of those with the same names.
func (r *Registry) install(added catalog) {
	for name := range added.libraries {
		if old := r.catalog.libraries[name]; old != nil {
			r.remove(old)
		}
	}
	for _, library := range added.libraries {
		r.catalog.link(library)
	}
	r.noteChange()
}

func (r *Registry) remove(library *Library) {
	r.catalog.unlink(library)
	r.resident.forget(library)
}

func (r *Registry) removeAll() {
	for _, library := range r.catalog.libraries {
		r.resident.forget(library)
	}
	r.catalog = newCatalog()
}

func (r *Registry) noteChange() {
	r.changes.Add(1)
	r.libraryCount.Store(int64(len(r.catalog.libraries)))
	r.functionCount.Store(int64(len(r.catalog.functions)))
}

// Delete removes a library.
func (r *Registry) Delete(name string) error {
	library := r.catalog.libraries[name]
	if library == nil {
		return Error("ERR Library not found")
	}
	r.remove(library)
	r.noteChange()
	r.resident.collect()
	return nil
}

// Flush removes every library.
func (r *Registry) Flush() {
	r.removeAll()
	r.noteChange()
	r.resident.collect()
}

// A Policy says what becomes of the present libraries in [Registry.Restore].
type Policy uint8

// The policies of FUNCTION RESTORE.
const (
	Append Policy = iota
	Replace
	Flush
)

// Restore adds all of the libraries, or none.
func (r *Registry) Restore(sources []string, policy Policy, how Loading) error {
	var built []*Library
	defer func() {
		for _, library := range built {
			r.resident.forget(library)
		}
		r.resident.collect()
	}()
	added := newCatalog()
	for _, source := range sources {
		library, err := r.build(source, added, how)
		if err != nil {
			return err
		}
		built = append(built, library)
		if err := added.refuseClash(library, catalog{}); err != nil {
			return err
		}
		added.link(library)
	}
	if policy == Flush {
		r.removeAll()
	}
	for _, library := range built {
		if policy == Append && r.catalog.libraries[library.Name] != nil {
			return Error("ERR Library " + library.Name + " already exists")
		}
	}
	for _, library := range built {
		if err := r.catalog.refuseClash(library, added); err != nil {
			return err
		}
	}
	r.install(added)
	built = nil
	return nil
}
