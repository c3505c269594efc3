// Blur blurs a file through a gridfill server. Run `buf generate` first, for the stubs.
package main

import (
	"context"
	"fmt"
	"log"
	"math"
	"os"
	"strconv"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	pb "blur/gridfillv1"
)

const serviceConfig = `{
  "loadBalancingConfig": [{"round_robin": {}}],
  "methodConfig": [{
    "name": [{"service": "gridfill.v1.ComputeService"}],
    "retryPolicy": {"maxAttempts": 5, "initialBackoff": "0.05s", "maxBackoff": "1s",
                    "backoffMultiplier": 2, "retryableStatusCodes": ["UNAVAILABLE"]}}]}`

// blur calls again for as long as the server says that it is busy, and the context lasts.
func blur(ctx context.Context, client pb.ComputeServiceClient, request *pb.BlurRequest) (*pb.BlurResponse, error) {
	for {
		var trailer metadata.MD
		response, err := client.Blur(ctx, request, grpc.Trailer(&trailer))
		pushback := trailer.Get("grpc-retry-pushback-ms")
		if status.Code(err) != codes.ResourceExhausted || len(pushback) == 0 {
			return response, err
		}
		ms, parseErr := strconv.ParseUint(pushback[0], 10, 31)
		if parseErr != nil {
			return nil, err
		}
		select {
		case <-time.After(time.Duration(ms) * time.Millisecond):
		case <-ctx.Done():
			return nil, err
		}
	}
}

func run(server, in, out string) error {
	file, err := os.ReadFile(in)
	if err != nil {
		return err
	}
	connection, err := grpc.NewClient(server,
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithDefaultServiceConfig(serviceConfig),
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 30 * time.Second}),
		// By default a reply stops at 4 MiB, and a request over 256 KiB is not retried.
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(math.MaxInt32), grpc.MaxRetryRPCBufferSize(math.MaxInt32)))
	if err != nil {
		return err
	}
	defer connection.Close()

	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	response, err := blur(ctx, pb.NewComputeServiceClient(connection), &pb.BlurRequest{
		Image:  &pb.Image{Content: &pb.Image_Encoded{Encoded: file}},
		Filter: &pb.BlurRequest_Gaussian{Gaussian: &pb.Gaussian{Sigma: 5}},
	})
	if err != nil {
		return err
	}
	fmt.Printf("%dx%d, on the %s back end\n", response.GetWidth(), response.GetHeight(), response.GetMetrics().GetBackend())
	return os.WriteFile(out, response.GetImage().GetEncoded(), 0o644)
}

func main() {
	log.SetFlags(0)
	if len(os.Args) != 4 {
		log.Fatal("usage: blur HOST:PORT IN OUT")
	}
	if err := run(os.Args[1], os.Args[2], os.Args[3]); err != nil {
		log.Fatal(err)
	}
}
