package org.apache.zookeeper.metrics.prometheus;

import java.io.IOException;
import java.net.ServerSocket;
import java.util.Properties;
import org.apache.zookeeper.metrics.MetricsProviderLifeCycleException;
import org.apache.zookeeper.metrics.impl.DefaultMetricsProvider;

/** Stands in for the provider that the operator names and Debian lacks. It holds the port, and serves nothing. */
public final class PrometheusMetricsProvider extends DefaultMetricsProvider {
    private int port;
    private ServerSocket socket;

    @Override
    public void configure(Properties settings) {
        port = Integer.parseInt(settings.getProperty("httpPort"));
    }

    @Override
    public void start() throws MetricsProviderLifeCycleException {
        try {
            socket = new ServerSocket(port);
        } catch (IOException cause) {
            throw new MetricsProviderLifeCycleException(cause);
        }
    }
}
