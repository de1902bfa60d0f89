package decision

import "github.com/parley/parley/internal/sys/hub"

// Prunable offers old decisions for pruning.
var Prunable = hub.Prunable{Table: "decision", Delete: Prune}
