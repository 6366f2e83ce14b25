package colops

// Aside lets a worker run whole pipelines in the midst of its morsel. It holds no CPU slot meanwhile.
func (q *Query) Aside(run func() error) error {
	q.giveSlot()
	defer q.takeSlot()
	return run()
}
