package erase

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"nowlake/connector/lake"
	"nowlake/connector/record"
	"nowlake/connector/schema/policy"
)

// rewriteAll brings the versions of each copy under its policy, or with write unset only counts them.
// A limit above 0 reads only so many of each.
func (w *work) rewriteAll(ctx context.Context, limit int, write bool) ([]Change, error) {
	shown := policy.Shown{}
	for _, erasure := range w.dueErasures() {
		if err := w.addOwnValues(ctx, erasure, shown); err != nil {
			return nil, err
		}
	}
	changes := make([]Change, len(w.copies))
	for i, c := range w.copies {
		r := &rewriter{work: w, stored: c, shown: shown, write: write, erased: c.policy.ErasedRecords(), columns: map[string]bool{}}
		if err := r.run(ctx, limit); err != nil {
			return nil, fmt.Errorf("%s: %w", c.As, err)
		}
		changes[i] = Change{Table: c.As, Versions: r.versions, Columns: slices.Sorted(maps.Keys(r.columns))}
	}
	return changes, nil
}

func (w *work) dueErasures() (erasures []record.Erasure) {
	seen := map[string]bool{}
	for _, c := range w.copies {
		for _, r := range c.due {
			if r.Erasure != nil && !seen[r.Name] {
				seen[r.Name], erasures = true, append(erasures, *r.Erasure)
			}
		}
	}
	return erasures
}

// rewriter works on the versions of one copy.
type rewriter struct {
	work   *work
	stored *stored
	shown  policy.Shown
	write  bool
	// erased are the records that go whole, and so need no rewriting.
	erased []string
	// masking are the columns with versions that are known to be plain text.
	masking []string

	// builder is for the batches in which the columns of plain are known to be plain text.
	builder *record.Builder
	plain   []string

	versions int
	columns  map[string]bool
}

func (r *rewriter) run(ctx context.Context, limit int) (err error) {
	log := r.stored.log
	if masking := log.Masking; masking != nil {
		done, err := r.stored.HasHash(ctx, masking.witness())
		if err != nil {
			return err
		}
		if log.Masking = nil; done {
			log.masked(masking.Columns, masking.Through)
		}
	}
	suspects := r.suspects()
	if len(suspects) == 0 {
		return nil
	}
	parts := []lake.Part{r.stored.Sample(suspects, limit)}
	if limit == 0 {
		parts, err = r.stored.Parts(ctx, suspects)
	}
	for i := 0; i < len(parts) && err == nil; i++ {
		err = r.rewrite(ctx, parts[i])
	}
	if err == nil && r.write {
		maps.DeleteFunc(log.PlainAfter, func(column string, _ int64) bool { return slices.Contains(r.masking, column) })
	}
	return err
}

// suspects finds the versions that may break a restriction that is due.
func (r *rewriter) suspects() (suspects []record.Search) {
	for _, restriction := range r.stored.due {
		suspects = append(suspects, restriction.Suspects...)
		if _, known := r.stored.log.PlainAfter[restriction.Column]; known && restriction.Treatment == policy.Mask {
			r.masking, suspects = append(r.masking, restriction.Column), append(suspects, policy.Valued(restriction.Column))
		}
	}
	if len(r.shown) > 0 && len(suspects) > 0 {
		var endings []string
		for _, column := range slices.Sorted(maps.Keys(r.shown)) {
			endings = append(endings, regexp.QuoteMeta(column))
		}
		suspects = append(suspects, record.Search{Has: `[.](` + strings.Join(endings, "|") + `)"\s*:`})
	}
	return suspects
}

func (r *rewriter) rewrite(ctx context.Context, part lake.Part) error {
	var rewritten []lake.StoredVersion
	err := part.Read(ctx, func(version lake.StoredVersion) error {
		if _, erased := slices.BinarySearch(r.erased, strings.ToLower(version.ID)); erased {
			return nil
		}
		row, err := record.NewParser(version.Payload, r.builderFor(version.Seq)).Row()
		if err != nil || row.Hash == version.Hash {
			return err
		}
		changed, err := r.noteColumns(version.Payload, row.Payload)
		if changed && r.write {
			version.Payload, version.Hash = row.Payload, row.Hash
			rewritten = append(rewritten, version)
		}
		return err
	})
	if err != nil || len(rewritten) == 0 {
		return err
	}
	log := r.stored.log
	if first := rewritten[0]; len(r.masking) > 0 {
		log.Masking = &Masking{Columns: r.masking, Through: part.Last, Seq: first.Seq, ID: first.ID, Hash: first.Hash}
	}
	if err := r.work.markDirty(ctx, r.stored); err != nil {
		return err
	}
	if err := part.Replace(ctx, rewritten); err != nil {
		return err
	}
	log.masked(r.masking, part.Last)
	return nil
}

func (r *rewriter) builderFor(batch int64) *record.Builder {
	plain := slices.DeleteFunc(slices.Clone(r.masking), func(column string) bool { return batch <= r.stored.log.PlainAfter[column] })
	if r.builder == nil || !slices.Equal(plain, r.plain) {
		r.builder, r.plain = record.NewBuilder(r.stored.policy.Stored(plain, r.shown)), plain
	}
	return r.builder
}

// namedVersions is how many versions are decoded to name the columns that change. Later ones seldom add any.
const namedVersions = 2000

// noteColumns counts a version whose hash has changed, if a value has.
func (r *rewriter) noteColumns(before, after []byte) (changed bool, err error) {
	if r.versions < namedVersions {
		columns, err := record.DifferingColumns(before, after)
		if err != nil || len(columns) == 0 {
			return false, err
		}
		for _, column := range columns {
			r.columns[strings.TrimSuffix(column, record.ServedSuffix)] = true
		}
	}
	r.versions++
	return true, nil
}
