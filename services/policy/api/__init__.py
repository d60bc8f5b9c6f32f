"""The gRPC services: each method checks its request, calls the logic, and words the reply."""
