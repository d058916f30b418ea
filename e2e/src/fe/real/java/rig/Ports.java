package rig;

import io.grpc.Server;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.StreamObserver;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongSupplier;
import org.apache.doris.proto.InternalService.PGetWalQueueSizeRequest;
import org.apache.doris.proto.InternalService.PGetWalQueueSizeResponse;
import org.apache.doris.proto.PBackendServiceGrpc;
import org.apache.doris.proto.Types.PStatus;
import org.apache.thrift.TException;
import org.apache.thrift.TProcessor;
import org.apache.thrift.protocol.TBinaryProtocol;
import org.apache.thrift.transport.TSocket;

/** A backend's listening ports. Closing them cuts every connection, as the end of a pod does. */
final class Ports implements Closeable {
  private final InetAddress address;
  private final Set<Closeable> open = ConcurrentHashMap.newKeySet();

  Ports(InetAddress address) {
    this.address = address;
  }

  void serveThrift(int port, TProcessor processor) throws IOException {
    ServerSocket listener = new ServerSocket(port, 50, address);
    open.add(listener);
    new Thread(() -> accept(listener, processor)).start();
  }

  /** Of the gRPC service, FE needs only the count of write-ahead logs. */
  void serveWalCount(int port, LongSupplier count) throws IOException {
    var service =
        new PBackendServiceGrpc.PBackendServiceImplBase() {
          @Override
          public void getWalQueueSize(
              PGetWalQueueSizeRequest request, StreamObserver<PGetWalQueueSizeResponse> reply) {
            reply.onNext(
                PGetWalQueueSizeResponse.newBuilder()
                    .setStatus(PStatus.newBuilder().setStatusCode(0))
                    .setSize(count.getAsLong())
                    .build());
            reply.onCompleted();
          }
        };
    var builder = NettyServerBuilder.forAddress(new InetSocketAddress(address, port));
    Server server = builder.addService(service).build().start();
    open.add(server::shutdownNow);
  }

  @Override
  public void close() throws IOException {
    for (Closeable socket : open) {
      socket.close();
    }
  }

  private void accept(ServerSocket listener, TProcessor processor) {
    try {
      while (true) {
        Socket socket = listener.accept();
        open.add(socket);
        new Thread(() -> answer(listener, socket, processor)).start();
      }
    } catch (IOException closed) {
      open.remove(listener);
    }
  }

  private void answer(ServerSocket listener, Socket socket, TProcessor processor) {
    try (socket) {
      TBinaryProtocol protocol = new TBinaryProtocol(new TSocket(socket));
      while (!listener.isClosed()) {
        processor.process(protocol, protocol);
      }
    } catch (IOException | TException closed) {
      open.remove(socket);
    }
  }
}
