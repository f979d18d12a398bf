package client

import "context"

// A Filter is the Bloom filter at one key. FailMode does not apply to it: an outage is an error that wraps ErrUnavailable.
type Filter struct {
	client *Client
	key    string
}

// A FilterConfig shapes a new filter.
type FilterConfig struct {
	// ErrorRate is the share of items never added that it may claim to have.
	ErrorRate float64
	// Capacity is how many items it holds before it grows.
	Capacity int64
	// Expansion is how many times larger each new layer is, 2 by default.
	Expansion int64
	// NonScaling has a full filter refuse items instead of growing.
	NonScaling bool
}

// FilterInfo describes a filter.
type FilterInfo struct {
	Capacity, Bytes, Layers, Items int64
	// Expansion is 0 for a filter that does not grow.
	Expansion int64
}

// Filter does not contact the server.
func (c *Client) Filter(key string) Filter { return Filter{c, key} }

// Reserve creates the filter, which needs an ErrorRate and a Capacity. It is an error if the key exists.
func (f Filter) Reserve(ctx context.Context, config FilterConfig) error {
	r := newRequest("BF.RESERVE", f.key, config.ErrorRate, config.Capacity)
	r.args = config.appendGrowth(r.args)
	_, err := ask(ctx, f.client, r, (*reader).text)
	return err
}

// Add tells whether the item was new. A missing filter is created with the server's defaults.
func (f Filter) Add(ctx context.Context, item string) (bool, error) {
	return ask(ctx, f.client, newRequest("BF.ADD", f.key, item), (*reader).flag)
}

// AddMany is Add for each item. If the filter refuses one, the answers for those before it come with the error.
func (f Filter) AddMany(ctx context.Context, items ...string) ([]bool, error) {
	return f.client.askEach(ctx, newRequest("BF.MADD", f.key), items)
}

// Insert is AddMany, but creates a missing filter as config says. A zero field has the server's default.
func (f Filter) Insert(ctx context.Context, config FilterConfig, items ...string) ([]bool, error) {
	r := newRequest("BF.INSERT", f.key)
	r.args = appendIfSet(r.args, "CAPACITY", config.Capacity)
	r.args = appendIfSet(r.args, "ERROR", config.ErrorRate)
	r.args = config.appendGrowth(r.args)
	r.add("ITEMS")
	return f.client.askEach(ctx, r, items)
}

// Exists tells whether the item may have been added. A no is certain.
func (f Filter) Exists(ctx context.Context, item string) (bool, error) {
	return ask(ctx, f.client, newRequest("BF.EXISTS", f.key, item), (*reader).flag)
}

// ExistsMany is Exists for each item.
func (f Filter) ExistsMany(ctx context.Context, items ...string) ([]bool, error) {
	return f.client.askEach(ctx, newRequest("BF.MEXISTS", f.key), items)
}

// Count tells how many items were new when added, or 0 for a missing filter.
func (f Filter) Count(ctx context.Context) (int64, error) {
	return ask(ctx, f.client, newRequest("BF.CARD", f.key), (*reader).integer)
}

// Info is an error for a missing filter.
func (f Filter) Info(ctx context.Context) (FilterInfo, error) {
	return ask(ctx, f.client, newRequest("BF.INFO", f.key), readFilterInfo)
}

func (c FilterConfig) appendGrowth(words []any) []any {
	words = appendIfSet(words, "EXPANSION", c.Expansion)
	return appendFlag(words, "NONSCALING", c.NonScaling)
}

func readFilterInfo(r *reader, reply any) FilterInfo {
	f := r.fields(reply)
	return FilterInfo{
		Capacity:  f.integer("Capacity"),
		Bytes:     f.integer("Size"),
		Layers:    f.integer("Number of filters"),
		Items:     f.integer("Number of items inserted"),
		Expansion: f.integer("Expansion rate"),
	}
}
