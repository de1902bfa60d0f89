package hub

import (
	"strconv"
	"strings"
)

// Args collects the arguments of a query that is put together from parts.
type Args []any

// Add appends value and returns its placeholder.
func (a *Args) Add(value any) string {
	*a = append(*a, value)
	return "$" + strconv.Itoa(len(*a))
}

// In is the condition that a column's value is one of the ids.
func In[ID ~int64](column string, ids []ID) string {
	list := []string{"NULL"} // PostgreSQL refuses an empty list.
	for _, id := range ids {
		list = append(list, strconv.FormatInt(int64(id), 10))
	}
	return column + ` IN (` + strings.Join(list, ",") + `)`
}

// Limit is the clause that ends a query after n rows. The number is written out because
// SQLite compiles a query a second time when its limit is a placeholder.
func Limit(n int) string { return ` LIMIT ` + strconv.Itoa(n) }
