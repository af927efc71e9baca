package main

type benchNode struct {
	left, right *benchNode
	_, _        int32
}

func (node *benchNode) populate(depth int) {
	if depth == 0 {
		return
	}
	node.left = &benchNode{}
	node.right = &benchNode{}
	node.left.populate(depth - 1)
	node.right.populate(depth - 1)
}

func topDown(depth int) *benchNode {
	root := &benchNode{}
	root.populate(depth)
	return root
}

func bottomUp(depth int) *benchNode {
	if depth == 0 {
		return &benchNode{}
	}
	return &benchNode{left: bottomUp(depth - 1), right: bottomUp(depth - 1)}
}

func (node *benchNode) height() int {
	levels := 0
	for ; node != nil; node = node.left {
		levels++
	}
	return levels
}

func (node *benchNode) count() int {
	if node == nil {
		return 0
	}
	return 1 + node.left.count() + node.right.count()
}

func nodesAt(depth int) int { return 2<<depth - 1 }

func gcbenchThread(maxDepth int) int {
	checksum := bottomUp(maxDepth + 2).height()
	longLived := topDown(maxDepth)
	array := make([]float64, 4*nodesAt(maxDepth))
	for i := 0; i < len(array)/2; i++ {
		array[i] = 1 / float64(i+1)
	}
	for depth := 4; depth <= maxDepth; depth += 2 {
		trees := 2 * nodesAt(maxDepth+2) / nodesAt(depth)
		for i := 0; i < trees; i++ {
			checksum = mix(checksum, topDown(depth).height())
		}
		for i := 0; i < trees; i++ {
			checksum = mix(checksum, bottomUp(depth).height())
		}
	}
	return mix(mix(checksum, longLived.count()), int(1024*array[15]))
}

func gcbench(depth, threads int) int {
	results := make(chan int)
	for i := 1; i < threads; i++ {
		go func() { results <- gcbenchThread(depth) }()
	}
	checksum := gcbenchThread(depth)
	for i := 1; i < threads; i++ {
		checksum = mix(checksum, <-results)
	}
	return checksum
}
