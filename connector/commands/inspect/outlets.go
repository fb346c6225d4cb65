package inspect

import (
	"context"

	"nowlake/connector/callback"
	"nowlake/connector/kafka"
)

// checkOutlets tries what a run tells of its changes. No callback is sent, and no topic is made.
func (c *check) checkOutlets(ctx context.Context) {
	_, err := callback.New(ctx, c.Config, c.Secrets)
	c.Block("callbacks", err)
	if len(c.Config.Kafka.Brokers) == 0 {
		return
	}
	cluster, err := kafka.NewCluster(ctx, c.Config.Kafka, c.Secrets)
	if c.Block("Kafka", err) {
		return
	}
	client, err := cluster.Client()
	if c.Block("Kafka", err) {
		return
	}
	defer client.Close()
	if !c.Block("Kafka", cluster.Greet(ctx, client)) {
		c.add(OK, "Kafka", "a broker answers")
	}
}
