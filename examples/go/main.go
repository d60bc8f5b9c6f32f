// Asks Kenward whether a session may read a document. Run `go generate` first.
//
//go:generate buf generate ../../proto --path ../../proto/kenward/v1/decision.proto --include-imports
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"

	pb "example/gen/kenward/v1"
)

func main() {
	if len(os.Args) != 6 {
		log.Fatal("usage: SUBJECT TOKEN ADDRESS USER_AGENT LABEL")
	}
	// Beyond loopback, use TLS.
	channel, err := grpc.NewClient(os.Getenv("KENWARD_POLICY_ADDRESS"), grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		log.Fatal(err)
	}
	defer channel.Close()

	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	ctx = metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+os.Getenv("KENWARD_KEY"))
	reply, err := pb.NewDecisionServiceClient(channel).Check(ctx, &pb.CheckRequest{
		Visit:    &pb.Visit{Subject: os.Args[1], Token: os.Args[2], Address: os.Args[3], UserAgent: os.Args[4]},
		Action:   "read",
		Resource: &pb.Resource{Type: "document", Id: "forecast", Label: os.Args[5]},
	})
	// An error is a refusal, and so is any effect but ALLOW.
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(reply.Decision.Effect == pb.Effect_EFFECT_ALLOW, reply.Decision.Reasons[0])
}
