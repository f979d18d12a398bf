package httplimit

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/cellserver/cellserver/client"
)

// Settle corrects what a request was charged to its true costs, given by the name of the rule. A rule that is left
// out stays as it was charged, and one that only other policies have is ignored.
// The context is the one that the handler got, and it may have ended.
//
// A request is settled at most once. Settle can be called again only if it sent no cost, or the server refused them.
// Behind several policies, each gets the costs of its own rules. A policy that failed open gets nothing.
func Settle(ctx context.Context, trueCosts map[string]int64) error {
	passed, _ := admissionFrom(ctx)
	bills := passed.bills
	if len(bills) == 0 {
		return errors.New("httplimit: the request has passed no middleware with a Policy")
	}
	if err := checkCosts(trueCosts); err != nil {
		return err
	}
	var errs []error
	for _, b := range bills {
		errs = append(errs, b.settle(ctx, trueCosts))
	}
	unheardOf := maps.Clone(trueCosts)
	maps.DeleteFunc(unheardOf, func(rule string, _ int64) bool {
		return slices.ContainsFunc(bills, func(b *bill) bool { return b.vouchesFor(rule) })
	})
	if len(unheardOf) > 0 {
		errs = append(errs, bills[len(bills)-1].checkNames(ctx, unheardOf))
	}
	return errors.Join(errs...)
}

// A bill is what one policy charged a request. It has no receipt if the policy failed open.
type bill struct {
	server    *client.Client
	receipt   *client.Receipt
	estimated []string // the names that the check gave costs for, which the server accepted
}

func newBill(server *client.Client, checked *client.Receipt, estimates map[string]int64) *bill {
	// The lease is left out, to last for as long as the handler runs.
	receipt := &client.Receipt{Key: checked.Key, Policy: checked.Policy, At: checked.At, Costs: checked.Costs}
	return &bill{server: server, receipt: receipt, estimated: slices.Collect(maps.Keys(estimates))}
}

func (b *bill) charged(rule string) bool {
	_, has := b.receipt.Costs[rule]
	return has
}

func (b *bill) vouchesFor(rule string) bool {
	return b.receipt == nil || b.charged(rule) || slices.Contains(b.estimated, rule)
}

func (b *bill) settle(ctx context.Context, trueCosts map[string]int64) error {
	if b.receipt == nil {
		return nil
	}
	own := maps.Clone(trueCosts)
	maps.DeleteFunc(own, func(rule string, _ int64) bool { return !b.charged(rule) })
	if len(own) == 0 {
		return nil
	}
	return b.send(ctx, b.receipt, own)
}

// checkNames has the server tell another plan's rule from a mistake. A receipt without costs charges nothing,
// and it goes by itself so that a mistake does not keep the other costs from being settled.
func (b *bill) checkNames(ctx context.Context, costs map[string]int64) error {
	return b.send(ctx, &client.Receipt{Key: b.receipt.Key, Policy: b.receipt.Policy, At: b.receipt.At}, costs)
}

func (b *bill) send(ctx context.Context, receipt *client.Receipt, costs map[string]int64) error {
	if _, err := b.server.Settle(ctx, receipt, costs); err != nil {
		return fmt.Errorf("httplimit: %w", err)
	}
	return nil
}
