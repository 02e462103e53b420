<!-- A fixed arm with geared motors, listed in the reverse of joint order, and a loose box. -->
<mujoco>
  <option timestep="0.005"/>
  <worldbody>
    <geom name="floor" type="plane" size="0 0 1"/>
    <body name="upper" pos="0 0 1">
      <joint name="shoulder" axis="0 1 0" damping="0.05"/>
      <geom type="capsule" size="0.02" fromto="0 0 0 0 0 -0.2"/>
      <body name="lower" pos="0 0 -0.2">
        <joint name="elbow" axis="0 1 0" damping="0.05" range="-90 90"/>
        <geom type="capsule" size="0.02" fromto="0 0 0 0 0 -0.2"/>
        <site name="tip" pos="0 0 -0.2" euler="0 0 90"/>
      </body>
    </body>
    <body name="box" pos="1 0 0.1">
      <freejoint name="loose"/>
      <geom name="box" type="box" size="0.1 0.1 0.1" mass="2"/>
    </body>
  </worldbody>
  <actuator>
    <motor joint="elbow" gear="2" ctrlrange="-1 1"/>
    <motor joint="shoulder" gear="-3" ctrlrange="-1 2"/>
  </actuator>
</mujoco>
