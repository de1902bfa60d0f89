// Package lists treats slices as sets that keep their order.
package lists

import "slices"

// Set is for asking whether a list has an item.
func Set[T comparable](items []T) map[T]bool {
	set := make(map[T]bool, len(items))
	for _, item := range items {
		set[item] = true
	}
	return set
}

// Union joins lists, and keeps the first of each repeated item.
func Union[T comparable](all ...[]T) []T {
	var joined []T
	seen := map[T]bool{}
	for _, item := range slices.Concat(all...) {
		if !seen[item] {
			seen[item] = true
			joined = append(joined, item)
		}
	}
	return joined
}

// Without gives the items that are not among the others.
func Without[T comparable](items, others []T) []T {
	isOther := Set(others)
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return isOther[item] })
}

// Among gives the items that are among the others too.
func Among[T comparable](items, others []T) []T { return Without(items, Without(items, others)) }

// Repeated gives the items that a list has more than once.
func Repeated[T comparable](items []T) []T {
	count := map[T]int{}
	for _, item := range items {
		count[item]++
	}
	return slices.DeleteFunc(Union(items), func(item T) bool { return count[item] < 2 })
}
