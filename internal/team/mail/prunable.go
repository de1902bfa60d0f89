package mail

import "github.com/parley/parley/internal/sys/hub"

// Prunable offers old messages for pruning.
var Prunable = hub.Prunable{Table: "message", Delete: Prune}
