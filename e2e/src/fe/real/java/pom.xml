<?xml version="1.0" encoding="UTF-8"?>
<!-- Only for `mvn checkstyle:check`. The tests compile these files against a Doris. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>e2e</groupId>
  <artifactId>real-fe</artifactId>
  <version>0</version>
  <build>
    <sourceDirectory>rig</sourceDirectory>
    <directory>../../../../../target/checkstyle</directory>
    <plugins>
      <plugin>
        <artifactId>maven-checkstyle-plugin</artifactId>
        <version>3.6.0</version>
        <configuration>
          <configLocation>google_checks.xml</configLocation>
          <violationSeverity>warning</violationSeverity>
          <inputEncoding>UTF-8</inputEncoding>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
