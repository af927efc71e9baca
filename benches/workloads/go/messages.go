package main

const (
	batchLength   = 1024
	queueCapacity = 16
)

type message struct {
	id   int
	body []byte
}

func produce(batches int, out chan<- []*message) {
	random := generator(1)
	for number := 0; number < batches; number++ {
		batch := make([]*message, batchLength)
		for i := range batch {
			id := number*batchLength + i
			batch[i] = &message{id, stampedText(16+random.below(112), id)}
		}
		out <- batch
	}
	close(out)
}

func messages(window, batches int) int {
	checksum, oldest := 0, 0
	held := make([]*message, window)
	channel := make(chan []*message, queueCapacity)
	go produce(batches, channel)
	for batch := range channel {
		for _, arrived := range batch {
			if expired := held[oldest]; expired != nil {
				checksum = mix(checksum, expired.id+textStamp(expired.body))
			}
			held[oldest] = arrived
			if oldest++; oldest == window {
				oldest = 0
			}
		}
	}
	return checksum
}
