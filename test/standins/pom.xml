<?xml version="1.0" encoding="UTF-8"?>
<!--
  The jars of one release of ZooKeeper. With no profile, they are those that the release declares for a client.
  For a server, jars.go chooses the profile "server" and the release's own.
-->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>zookeeper-webhook</groupId>
  <artifactId>stand-in</artifactId>
  <version>0</version>

  <dependencyManagement>
    <dependencies>
      <!-- Every other version is the one that the release was built with. -->
      <dependency>
        <groupId>org.apache.zookeeper</groupId><artifactId>parent</artifactId><version>${zookeeper}</version>
        <type>pom</type><scope>import</scope>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <dependencies>
    <dependency><groupId>org.apache.zookeeper</groupId><artifactId>zookeeper</artifactId><version>${zookeeper}</version></dependency>
  </dependencies>

  <profiles>
    <profile>
      <!-- What the release's own archive adds for a server. -->
      <id>server</id>
      <dependencies>
        <dependency>
          <groupId>org.apache.zookeeper</groupId><artifactId>zookeeper-prometheus-metrics</artifactId><version>${provider}</version>
        </dependency>
        <dependency><groupId>commons-cli</groupId><artifactId>commons-cli</artifactId></dependency>
        <dependency><groupId>org.eclipse.jetty</groupId><artifactId>jetty-server</artifactId></dependency>
        <dependency><groupId>org.eclipse.jetty</groupId><artifactId>jetty-servlet</artifactId></dependency>
        <dependency><groupId>com.fasterxml.jackson.core</groupId><artifactId>jackson-databind</artifactId></dependency>
        <dependency><groupId>io.dropwizard.metrics</groupId><artifactId>metrics-core</artifactId></dependency>
        <dependency><groupId>org.xerial.snappy</groupId><artifactId>snappy-java</artifactId></dependency>
      </dependencies>
    </profile>

    <!-- Each has the nearest release of the Prometheus provider that was available, and the logger that a client need not take. -->
    <profile>
      <id>3.7.0</id>
      <properties><provider>3.6.3</provider></properties>
      <dependencies>
        <dependency><groupId>jline</groupId><artifactId>jline</artifactId></dependency>
      </dependencies>
    </profile>
    <profile>
      <id>3.7.1</id>
      <properties><provider>3.6.3</provider></properties>
      <dependencies>
        <dependency><groupId>jline</groupId><artifactId>jline</artifactId></dependency>
        <dependency><groupId>org.slf4j</groupId><artifactId>slf4j-reload4j</artifactId></dependency>
        <dependency><groupId>ch.qos.reload4j</groupId><artifactId>reload4j</artifactId></dependency>
      </dependencies>
    </profile>
    <profile>
      <id>3.8.4</id>
      <properties><provider>3.8.3</provider></properties>
      <dependencies>
        <dependency><groupId>jline</groupId><artifactId>jline</artifactId></dependency>
      </dependencies>
    </profile>
    <profile>
      <id>3.9.6</id>
      <properties><provider>3.9.4</provider></properties>
      <dependencies>
        <dependency><groupId>org.jline</groupId><artifactId>jline</artifactId><classifier>jdk8</classifier></dependency>
        <dependency><groupId>ch.qos.logback</groupId><artifactId>logback-classic</artifactId></dependency>
      </dependencies>
    </profile>
  </profiles>
</project>
