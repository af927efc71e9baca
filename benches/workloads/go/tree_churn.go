package main

const maxReplacedDepth = 6

type churnNode struct {
	left, right *churnNode
	value       int
}

func buildChurn(depth, value int) *churnNode {
	if depth == 0 {
		return &churnNode{value: value}
	}
	return &churnNode{buildChurn(depth-1, value+1), buildChurn(depth-1, value+2), value}
}

func (node *churnNode) sum() int {
	if node == nil {
		return 0
	}
	return node.value + node.left.sum() + node.right.sum()
}

func treeChurn(depth, steps int) int {
	random := generator(1)
	root := buildChurn(depth, 0)
	for step := 0; step < steps; step++ {
		replacedDepth := 2 + random.below(maxReplacedDepth-1)
		path := random.below(1 << depth)
		parent := root
		for level := depth - 1; level > replacedDepth; level-- {
			if path>>level&1 != 0 {
				parent = parent.right
			} else {
				parent = parent.left
			}
		}
		subtree := buildChurn(replacedDepth, step)
		if path&1 != 0 {
			parent.right = subtree
		} else {
			parent.left = subtree
		}
	}
	return root.sum()
}
