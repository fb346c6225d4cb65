package lake

import (
	"context"
	"maps"
)

// Relist is Refresh for a lake that others are using: a table that they create meanwhile is not forgotten.
func (l *Lake) Relist(ctx context.Context) error {
	before := map[string]map[string]bool{}
	l.mu.Lock()
	for schema, tables := range l.present {
		before[schema] = maps.Clone(tables)
	}
	l.mu.Unlock()

	listed := &Lake{Session: l.Session, Names: l.Names}
	if err := listed.Refresh(ctx); err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for schema, tables := range l.present {
		if tables != nil && before[schema] == nil && listed.present[schema] == nil {
			listed.present[schema] = map[string]bool{}
		}
		for table := range tables {
			if !before[schema][table] && listed.present[schema] != nil {
				listed.present[schema][table] = true
			}
		}
	}
	l.present = listed.present
	return nil
}
