package main

const heldDepth, scratchDepth = 2, 7

func fibers(count, wakings int) int {
	random, checksum := generator(1), 0
	asleep := make(chan struct{})
	wake := make([]chan struct{}, count)
	for i := range wake {
		wake[i] = make(chan struct{})
		go func(woken chan struct{}) {
			for {
				held := buildTree(heldDepth)
				asleep <- struct{}{}
				<-woken
				scratch := buildTree(scratchDepth).count()
				checksum = mix(checksum, scratch+held.count())
			}
		}(wake[i])
		<-asleep
	}
	for waking := 0; waking < wakings; waking++ {
		wake[random.below(count)] <- struct{}{}
		<-asleep
	}
	return checksum
}
